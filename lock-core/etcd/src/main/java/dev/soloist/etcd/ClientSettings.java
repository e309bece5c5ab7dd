package dev.soloist.etcd;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.MoreExecutors;
import dev.soloist.spi.Settings;
import dev.soloist.spi.StoreUrl;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.ClientBuilder;
import io.etcd.jetcd.Constants;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.MethodDescriptor;
import io.grpc.netty.GrpcSslContexts;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;

/** Turns a store URL into the settings of a jetcd client. */
final class ClientSettings {
  private static final int DEFAULT_PORT = 2379;
  private static final int MAX_REPLY_BYTES = 64 << 20;

  private ClientSettings() {}

  static ClientBuilder from(StoreUrl url) {
    url.allowOnly("cacert", "cert", "key");
    if (url.path().length() > 1) {
      throw new IllegalArgumentException(
          "An etcd URL has no path; keep applications apart with ?namespace=");
    }
    ClientBuilder client =
        Client.builder()
            .target(target(String.join(",", endpoints(url))))
            .waitForReady(false)
            .maxInboundMessageSize(MAX_REPLY_BYTES)
            // jetcd's own retry is what replaces an expired auth token.
            .retryDelay(10)
            .retryMaxDelay(50)
            // A member that is cut off from its peers then refuses at once, and the next is tried.
            .header(Constants.REQUIRE_LEADER_KEY.name(), Constants.REQUIRE_LEADER_VALUE)
            .interceptor(new CallLimits(url.timeout()));
    if (url.user().isPresent() != url.password().isPresent()) {
      throw new IllegalArgumentException(
          "An etcd URL needs both a user and a password, or neither, as in etcd://user:password@host:2379");
    }
    url.user().map(Keys::bytes).ifPresent(client::user);
    url.password().map(Keys::bytes).ifPresent(client::password);
    if (url.scheme().equals("etcds")) {
      client.sslContext(tls(url));
    } else if (Stream.of("cacert", "cert", "key").anyMatch(key -> url.parameter(key).isPresent())) {
      throw new IllegalArgumentException(
          "cacert, cert and key are for TLS; start the URL with etcds://");
    }
    return client;
  }

  /** Returns each {@code host:port} of the URL once. */
  static List<String> endpoints(StoreUrl url) {
    return url.endpoints(DEFAULT_PORT).stream().map(Object::toString).distinct().toList();
  }

  /** The endpoints travel in a URI's path, where the brackets of an IPv6 address need escapes. */
  static String target(String endpoints) {
    return "ip:///" + endpoints.replace("[", "%5B").replace("]", "%5D");
  }

  private static SslContext tls(StoreUrl url) {
    Optional<File> authority = file(url, "cacert");
    Optional<File> certificate = file(url, "cert");
    Optional<File> key = file(url, "key");
    if (certificate.isPresent() != key.isPresent()) {
      throw new IllegalArgumentException("A client certificate needs both cert= and key=");
    }
    try {
      SslContextBuilder tls = GrpcSslContexts.forClient();
      authority.ifPresent(tls::trustManager);
      if (certificate.isPresent()) {
        tls.keyManager(certificate.get(), key.get());
      }
      return tls.build();
    } catch (SSLException | IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "Cannot set up TLS for etcd ("
              + Settings.printable(String.valueOf(e.getMessage()))
              + "). cacert and cert must be PEM certificates, and key an unencrypted PKCS #8 PEM key,"
              + " as 'openssl pkcs8 -topk8 -nocrypt' writes it.",
          e);
    }
  }

  private static Optional<File> file(StoreUrl url, String parameter) {
    Optional<File> file = url.parameter(parameter).map(File::new);
    // The value is not quoted, since it might be a pasted key.
    if (file.isPresent() && !(file.get().isFile() && file.get().canRead())) {
      throw new IllegalArgumentException(
          "The etcd URL's " + parameter + " parameter must be the path of a readable PEM file");
    }
    return file;
  }

  /** Gives each call a deadline, and keeps gRPC from starting a thread per concurrent reply. */
  private record CallLimits(Duration timeout) implements ClientInterceptor {
    @Override
    public <Q, R> ClientCall<Q, R> interceptCall(
        MethodDescriptor<Q, R> method, CallOptions options, Channel next) {
      CallOptions direct = options.withExecutor(MoreExecutors.directExecutor());
      boolean endless = "Watch".equals(method.getBareMethodName());
      long limit = Deadline.longest(timeout).toNanos();
      return next.newCall(method, endless ? direct : direct.withDeadlineAfter(limit, NANOSECONDS));
    }
  }
}
