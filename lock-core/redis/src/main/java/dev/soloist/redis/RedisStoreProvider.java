package dev.soloist.redis;

import dev.soloist.spi.LockStore;
import dev.soloist.spi.LockStoreProvider;
import dev.soloist.spi.Settings;
import dev.soloist.spi.StoreUrl;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;

/**
 * Opens the URLs {@code redis://}, {@code rediss://}, {@code redis-sentinel://} and {@code
 * redis-cluster://}.
 */
public final class RedisStoreProvider implements LockStoreProvider {
  private static final int PORT = 6379;
  private static final int SENTINEL_PORT = 26_379;

  /** For {@link java.util.ServiceLoader}. */
  public RedisStoreProvider() {}

  @Override
  public Set<String> schemes() {
    return Set.of("redis", "rediss", "redis-sentinel", "redis-cluster");
  }

  @Override
  public LockStore open(StoreUrl url) {
    RedisOptions options =
        new RedisOptions(
            url.namespace(),
            url.timeout(),
            url.parameter("replicas").stream()
                .mapToInt(text -> Settings.integer("replicas", text))
                .findAny(),
            integer(url, "connections", RedisOptions.DEFAULT_CONNECTIONS),
            url.parameter("max-hold-back")
                .map(text -> Settings.duration("max-hold-back", text))
                .orElse(Settings.FOREVER));
    Topology topology =
        switch (url.scheme()) {
          case "redis", "rediss" -> standalone(url, options);
          case "redis-sentinel" -> sentinel(url, options);
          case "redis-cluster" -> cluster(url, options);
          default -> throw new IllegalArgumentException(url.scheme() + " is not a scheme of Redis");
        };
    return new RedisLockStore(topology, options, true, describe(url));
  }

  private static String describe(StoreUrl url) {
    return !url.scheme().equals("redis-sentinel")
            || Sentinels.isSafeToShow(path(url).split("/", 2)[0])
        ? url.toString()
        : url.endpoints(SENTINEL_PORT).stream()
            .map(Object::toString)
            .collect(Collectors.joining(",", url.scheme() + "://", ""));
  }

  private static Topology standalone(StoreUrl url, RedisOptions options) {
    url.allowOnly("replicas", "connections", "max-hold-back", "ca");
    List<HostAndPort> addresses = addresses(url, PORT);
    if (addresses.size() > 1) {
      throw new IllegalArgumentException(
          "A "
              + url.scheme()
              + " URL names one server; for several, use redis-sentinel:// or redis-cluster://");
    }
    Dialer dialer =
        new Dialer(
            addresses,
            credentials(url),
            database(path(url)),
            tls(url, url.scheme().equals("rediss")));
    HostAndPort address = addresses.get(0);
    // One connection goes to hints.
    int callers = options.connections() - Node.RESERVED - 1;
    return new Topology.Single(
        Node.at(address, dialer.to(address, options.timeout()), callers, options.timeout()));
  }

  private static Topology sentinel(StoreUrl url, RedisOptions options) {
    url.allowOnly(
        "replicas",
        "connections",
        "max-hold-back",
        "tls",
        "ca",
        "sentinel-user",
        "sentinel-password");
    String[] path = path(url).split("/", 2);
    if (path[0].isEmpty()) {
      throw new IllegalArgumentException(
          "A redis-sentinel URL ends in the master's name, as in redis-sentinel://host:26379/mymaster");
    }
    Optional<String> user = url.parameter("sentinel-user");
    Optional<String> password = url.parameter("sentinel-password");
    if (user.isPresent() && password.isEmpty()) {
      throw new IllegalArgumentException("sentinel-user needs a sentinel-password");
    }
    SSLSocketFactory tls = tls(url, tlsParameter(url));
    List<HostAndPort> addresses = addresses(url, SENTINEL_PORT);
    Dialer toSentinels =
        new Dialer(addresses, Stream.concat(user.stream(), password.stream()).toList(), 0, tls);
    return new SentinelTopology(
        new Sentinels(path[0], addresses, toSentinels, options.timeout()),
        new Dialer(addresses, credentials(url), database(path.length > 1 ? path[1] : ""), tls),
        options);
  }

  private static Topology cluster(StoreUrl url, RedisOptions options) {
    url.allowOnly("replicas", "connections", "max-hold-back", "tls", "ca");
    if (database(path(url)) != 0) {
      throw new IllegalArgumentException(
          "A Redis Cluster has only database 0; keep applications apart with namespace=");
    }
    List<HostAndPort> seeds = addresses(url, PORT);
    Dialer dialer = new Dialer(seeds, credentials(url), 0, tls(url, tlsParameter(url)));
    return new ClusterTopology(seeds, dialer::to, Integer.MAX_VALUE, options);
  }

  private static List<HostAndPort> addresses(StoreUrl url, int defaultPort) {
    return url.endpoints(defaultPort).stream()
        .map(each -> new HostAndPort(each.host(), each.port()))
        .distinct()
        .toList();
  }

  /** As for redis-cli, a credential without a colon is the password. */
  private static List<String> credentials(StoreUrl url) {
    return Stream.concat(url.user().stream(), url.password().stream()).toList();
  }

  private static String path(StoreUrl url) {
    return url.path().replaceAll("^/|/$", "");
  }

  private static int database(String text) {
    // The text is not quoted: in a mistyped URL it may be part of a password.
    if (!text.matches("\\d{0,9}")) {
      throw new IllegalArgumentException(
          "The database in a Redis URL's path must be a number, as in redis://host:6379/2");
    }
    return text.isEmpty() ? 0 : Integer.parseInt(text);
  }

  private static int integer(StoreUrl url, String key, int usual) {
    return url.parameter(key).map(text -> Settings.integer(key, text)).orElse(usual);
  }

  private static boolean tlsParameter(StoreUrl url) {
    return url.parameter("tls").map(text -> Settings.bool("tls", text)).orElse(false);
  }

  private static @Nullable SSLSocketFactory tls(StoreUrl url, boolean enabled) {
    Optional<String> authority = url.parameter("ca");
    if (enabled) {
      return authority
          .map(RedisStoreProvider::trusting)
          .orElseGet(() -> (SSLSocketFactory) SSLSocketFactory.getDefault());
    }
    if (authority.isPresent()) {
      throw new IllegalArgumentException(
          "ca needs TLS: use rediss://, or tls=true for Sentinel and Cluster");
    }
    return null;
  }

  private static SSLSocketFactory trusting(String pemFile) {
    try (InputStream in = Files.newInputStream(Path.of(pemFile))) {
      KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
      trusted.load(null, null);
      for (Certificate certificate :
          CertificateFactory.getInstance("X.509").generateCertificates(in)) {
        trusted.setCertificateEntry("ca-" + trusted.size(), certificate);
      }
      if (trusted.size() == 0) {
        throw new CertificateException("none");
      }
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(trusted);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context.getSocketFactory();
    } catch (IOException | GeneralSecurityException | InvalidPathException e) {
      // Neither the path nor the cause, which quotes it: it may have swallowed the next parameter.
      throw new IllegalArgumentException(
          "ca must name a readable PEM file of certificates, but "
              + whyUnusable(e)
              + ". Check the path, and that & stands between the URL's parameters");
    }
  }

  private static String whyUnusable(Exception failure) {
    if (failure instanceof NoSuchFileException || failure instanceof InvalidPathException) {
      return "there is no such file";
    }
    return failure instanceof AccessDeniedException
        ? "this user may not read it"
        : "no certificate can be read from it";
  }
}
