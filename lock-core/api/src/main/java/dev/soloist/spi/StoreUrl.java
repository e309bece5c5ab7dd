package dev.soloist.spi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.net.URLDecoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A store's URL: {@code scheme://user:password@host:port,host:port/path?key=value}, or {@code
 * scheme:/path?key=value}. Parts are percent-decoded, and a plus stays a plus. A mistake is an
 * {@link IllegalArgumentException}; neither it nor {@link #toString} shows a credential.
 */
public final class StoreUrl {
  private static final Pattern SHAPE =
      Pattern.compile("((?i:jdbc:)?[a-zA-Z][a-zA-Z0-9+.-]*):(//)?([^?]*)(?:\\?(.*))?");
  private static final Pattern ENDPOINT =
      Pattern.compile("(?:\\[([0-9a-fA-F:.]+)]|([\\w.-]+))(?::(\\d{1,5}))?");
  private static final Pattern KEY = Pattern.compile("[\\w.-]+");
  private static final Pattern STRAY_PARAMETER = Pattern.compile("[&;]\\s*[\\w.-]+\\s*=");
  private static final Pattern ANY_PARAMETER =
      Pattern.compile("[&;,#\\s]\\s*[\\w.-]+\\s*=.*", Pattern.DOTALL);
  private static final Pattern NAMESPACE = Pattern.compile("[\\w-][\\w.-]{0,63}");
  private static final String ENCODE_HINT = "; percent-encode any ?, & or % in a password or path";

  /**
   * One server.
   *
   * @param host its name or address, without brackets
   * @param port its port
   */
  public record Endpoint(String host, int port) {
    /** Returns {@code host:port}, with an IPv6 address in brackets. */
    @Override
    public String toString() {
      return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
  }

  private final String scheme;
  private final @Nullable String userInfo;
  private final String hosts;
  private final String path;
  private final Map<String, String> rawParameters;

  private StoreUrl(
      String scheme,
      @Nullable String userInfo,
      String hosts,
      String path,
      Map<String, String> rawParameters) {
    this.scheme = scheme;
    this.userInfo = userInfo;
    this.hosts = hosts;
    this.path = path;
    this.rawParameters = rawParameters;
  }

  /** Reads a URL. Spaces around it and the scheme's letter case do not matter. */
  public static StoreUrl parse(String url) {
    Matcher shape = SHAPE.matcher(requireNonNull(url, "url").strip());
    if (!shape.matches()) {
      throw new IllegalArgumentException(
          "A store URL starts with a scheme, as in redis://localhost:6379 or file:/var/lock/app");
    }
    String rest = shape.group(3);
    String userInfo = null;
    String hosts = "";
    if (shape.group(2) != null && !rest.startsWith("/")) {
      int at = rest.lastIndexOf('@');
      int slash = rest.indexOf('/', at + 1);
      userInfo = at < 0 ? null : rest.substring(0, at);
      hosts = rest.substring(at + 1, slash < 0 ? rest.length() : slash);
      rest = slash < 0 ? "" : rest.substring(slash);
      // A path is shown in messages, also the server's, and the parameter may be a password.
      if (STRAY_PARAMETER.matcher(rest).find()) {
        throw new IllegalArgumentException(
            "The store URL has a parameter in its path; write them as /path?key=value&key=value");
      }
    }
    StoreUrl parsed =
        new StoreUrl(
            shape.group(1).toLowerCase(Locale.ROOT),
            userInfo,
            hosts,
            decode(rest),
            parseQuery(requireNonNullElse(shape.group(4), "")));
    if (!hosts.isEmpty()) {
      parsed.endpoints(1);
    }
    return parsed;
  }

  private static Map<String, String> parseQuery(String query) {
    Map<String, String> parameters = new LinkedHashMap<>();
    for (String pair : query.split("&", -1)) {
      if (pair.isBlank()) {
        continue;
      }
      int equals = pair.indexOf('=');
      String key = pair.substring(0, Math.max(equals, 0)).strip();
      if (!KEY.matcher(key).matches()) {
        throw new IllegalArgumentException(
            "A parameter of the store URL is not key=value" + ENCODE_HINT);
      }
      if (parameters.keySet().stream().anyMatch(other -> sameKey(other, key))) {
        throw new IllegalArgumentException("The store URL sets " + key + " twice");
      }
      parameters.put(key, pair.substring(equals + 1));
    }
    return Collections.unmodifiableMap(parameters);
  }

  /** Returns the scheme in lower case, such as {@code redis} or {@code jdbc:postgresql}. */
  public String scheme() {
    return scheme;
  }

  /** Returns what stands before the first colon of the credentials, unless that is empty. */
  public Optional<String> user() {
    return credential(0);
  }

  /** Returns what stands after the first colon of the credentials, unless that is empty. */
  public Optional<String> password() {
    return credential(1);
  }

  private Optional<String> credential(int index) {
    return Stream.ofNullable(userInfo)
        .flatMap(both -> Stream.of(both.split(":", 2)))
        .skip(index)
        .findFirst()
        .filter(part -> !part.isEmpty())
        .map(StoreUrl::decode);
  }

  /** Returns whether anything stands between {@code //} and the path. */
  public boolean hasEndpoints() {
    return !hosts.isEmpty();
  }

  /** Returns the servers, of which there must be at least one. */
  public List<Endpoint> endpoints(int defaultPort) {
    List<Endpoint> endpoints = new ArrayList<>();
    for (String text : hosts.split(",", -1)) {
      Matcher parts = ENDPOINT.matcher(text.strip());
      int port =
          !parts.matches()
              ? 0
              : parts.group(3) == null ? defaultPort : Integer.parseInt(parts.group(3));
      if (port < 1 || port > 65_535) {
        throw new IllegalArgumentException(
            "The store URL needs a host and a port from 1 to 65535, as in "
                + scheme
                + "://host:port"
                + ENCODE_HINT);
      }
      endpoints.add(new Endpoint(requireNonNullElse(parts.group(1), parts.group(2)), port));
    }
    return List.copyOf(endpoints);
  }

  /** Returns the path with any leading slash, or empty text. */
  public String path() {
    return path;
  }

  /** Returns a parameter by its {@linkplain Settings#canonical canonical} name. */
  public Optional<String> parameter(String key) {
    return rawParameters.entrySet().stream()
        .filter(entry -> sameKey(entry.getKey(), key))
        .findFirst()
        .map(entry -> decode(entry.getValue()));
  }

  /** Returns all parameters as typed, not decoded, for a driver that reads its own. */
  public Map<String, String> rawParameters() {
    return rawParameters;
  }

  /** Refuses any parameter but these, {@code namespace} and {@code timeout}, to catch a typo. */
  public void allowOnly(String... keys) {
    List<String> known = Stream.concat(Stream.of("namespace", "timeout"), Stream.of(keys)).toList();
    for (String key : rawParameters.keySet()) {
      if (known.stream().noneMatch(other -> sameKey(other, key))) {
        throw new IllegalArgumentException(
            "The "
                + scheme
                + " URL has no parameter "
                + key
                + "; it takes "
                + String.join(", ", known));
      }
    }
  }

  /** Returns the {@code namespace} parameter, or {@code default}. */
  public String namespace() {
    return checkNamespace(parameter("namespace").orElse("default").strip());
  }

  /** Returns the {@code timeout} parameter, the limit of one call to the store, or 5 s. */
  public Duration timeout() {
    return Settings.positive(
        "timeout", Settings.duration("timeout", parameter("timeout").orElse("5s")));
  }

  /** Returns the namespace if it is 1 to 64 of {@code A-Z a-z 0-9 _ - .} and starts with no dot. */
  public static String checkNamespace(String namespace) {
    if (!NAMESPACE.matcher(namespace).matches()) {
      throw Settings.bad(
          "namespace",
          namespace,
          "1 to 64 ASCII letters, digits, '_', '-' or '.', and not start with '.'");
    }
    return namespace;
  }

  private static boolean sameKey(String a, String b) {
    return Settings.canonical(a).equals(Settings.canonical(b));
  }

  private static String decode(String text) {
    try {
      return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException e) {
      // The cause would quote the text, which may be a password.
      throw new IllegalArgumentException("The store URL has a stray %; write it as %25");
    }
  }

  /** Returns the URL without credentials and parameters. */
  @Override
  public String toString() {
    // Without the two slashes, credentials end up in the path.
    String bare = ANY_PARAMETER.matcher(path).replaceFirst("");
    String shown = Settings.printable(bare.substring(bare.lastIndexOf('@') + 1));
    return scheme + ":" + (hosts.isEmpty() ? "" : "//" + hosts) + shown;
  }
}
