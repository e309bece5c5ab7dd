package dev.soloist.kubernetes;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;

/**
 * An HTTP client that repeats no request, and that can be closed.
 *
 * <p>Java 17's client keeps its connections until it is garbage collected, or its selector thread
 * is interrupted. That thread joins the group of the thread that builds the client.
 */
final class OwnClient {
  private static final int CONNECTIONS = 8;

  /**
   * A request goes on for this many timeouts. Ending it with its caller would close its connection,
   * and a JVM that is short of CPU would then do nothing but TLS handshakes that come too late.
   */
  private static final int TIMEOUTS_PER_REQUEST = 4;

  private final Semaphore slots = new Semaphore(CONNECTIONS, true);
  private final long limitMillis;
  private final ThreadGroup group = new ThreadGroup("soloist-kubernetes");
  private final HttpClient http;

  OwnClient(Config config, long timeoutMillis) {
    limitMillis = timeoutMillis * TIMEOUTS_PER_REQUEST;
    try {
      http =
          CompletableFuture.supplyAsync(
                  () -> build(config), task -> new Thread(group, task).start())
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

  private HttpClient build(Config config) {
    return new JdkHttpClientFactory()
        .newBuilder(config)
        // Over HTTP/2, requests would keep using a connection that has gone silent.
        .preferHttp11()
        .connectTimeout(limitMillis, MILLISECONDS)
        .tag(
            new RequestConfigBuilder(config.getRequestConfig())
                .withRequestRetryBackoffLimit(0)
                .build())
        .build();
  }

  HttpRequest.Builder request() {
    return http.newHttpRequestBuilder().timeout(limitMillis, MILLISECONDS);
  }

  /** Waits for a connection and then for the reply, until a deadline in {@link System#nanoTime}. */
  HttpResponse<String> send(HttpRequest request, long deadline)
      throws InterruptedException, ExecutionException, TimeoutException {
    if (!slots.tryAcquire(deadline - System.nanoTime(), NANOSECONDS)) {
      throw new TimeoutException();
    }
    return CompletableFuture.completedFuture(request)
        .thenCompose(same -> http.sendAsync(same, String.class))
        .orTimeout(limitMillis, MILLISECONDS)
        .whenComplete((reply, failure) -> slots.release())
        .get(deadline - System.nanoTime(), NANOSECONDS);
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
