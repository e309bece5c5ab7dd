package dev.soloist.kubernetes;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * An HTTP client that repeats no request, and that can be closed.
 *
 * <p>Java 17's client keeps its connections until it is garbage collected, or its selector thread
 * is interrupted. That thread joins the group of the thread that builds the client.
 */
final class OwnClient {
  private final ThreadGroup group = new ThreadGroup("soloist-kubernetes");
  private final HttpClient http;

  OwnClient(Config config, long timeoutMillis) {
    try {
      http =
          CompletableFuture.supplyAsync(
                  () -> build(config, timeoutMillis), task -> new Thread(group, task).start())
              .join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      // Its message may quote a key, or a proxy's password.
      throw new IllegalArgumentException(
          "Cannot make a Kubernetes client. Check the certificates, the key and the proxy that the"
              + " kubeconfig or the environment names.");
    }
  }

  private static HttpClient build(Config config, long timeoutMillis) {
    return new JdkHttpClientFactory()
        .newBuilder(config)
        // Over HTTP/2, requests would keep using a connection that has gone silent.
        .preferHttp11()
        .connectTimeout(timeoutMillis, MILLISECONDS)
        .tag(
            new RequestConfigBuilder(config.getRequestConfig())
                .withRequestRetryBackoffLimit(0)
                .build())
        .build();
  }

  HttpClient http() {
    return http;
  }

  void close() {
    http.close();
    Thread[] threads = new Thread[group.activeCount() + 8];
    for (int i = group.enumerate(threads) - 1; i >= 0; i--) {
      // Workers of the JVM's shared pools can have joined the group too.
      if (threads[i].getName().endsWith("-SelectorManager")) {
        threads[i].interrupt();
      }
    }
  }
}
