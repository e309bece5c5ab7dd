package dev.soloist.kubernetes;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.soloist.LockStoreException;
import dev.soloist.spi.Settings;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.io.IOException;
import java.net.ConnectException;
import java.net.http.HttpConnectTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;

/** Sends requests to the API server within a time limit, and explains their failures. */
final class ApiServer {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int TOO_MANY_REQUESTS = 429;

  /** A successful reply, or a failure whose reason the caller expected. */
  record Reply(boolean succeeded, JsonNode body, @Nullable Instant date) {}

  private final OwnClient client;
  private final String base;
  private final String namespace;
  private final long timeoutMillis;

  ApiServer(Config config, String namespace, Duration timeout) {
    this.base = config.getMasterUrl().replaceFirst("/$", "");
    this.namespace = namespace;
    this.timeoutMillis = Math.max(1, timeout.toMillis());
    this.client = new OwnClient(config, timeoutMillis);
  }

  String namespace() {
    return namespace;
  }

  /**
   * Sends a request.
   *
   * @param body anything that Jackson writes as JSON
   * @param expected the {@code reason}s of failures to return rather than throw
   */
  Reply send(String method, String path, @Nullable Object body, String... expected) {
    boolean writes = !method.equals("GET");
    HttpResponse<String> response = exchange(method, path, body, writes);
    JsonNode json = parse(response.body());
    boolean succeeded = response.isSuccessful() && json.isObject();
    boolean usable = succeeded;
    for (String reason : expected) {
      usable |= json.path("reason").asText().equals(reason);
    }
    if (!usable) {
      int code = response.code();
      String cause = "HTTP " + code + " " + json.path("message").asText();
      throw failure(writes && code / 100 != 4, cause, advice(code), null);
    }
    String date = response.header("Date");
    return new Reply(
        succeeded,
        json,
        date == null ? null : DateTimeFormatter.RFC_1123_DATE_TIME.parse(date, Instant::from));
  }

  private HttpResponse<String> exchange(
      String method, String path, @Nullable Object body, boolean writes) {
    String advice = "Check that the API server is up and can be reached.";
    try {
      return untilAdmitted(method, path, body);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failure(writes, "interrupted", "", e);
    } catch (TimeoutException e) {
      throw failure(writes, "no answer within " + timeoutMillis + " ms", advice, e);
    } catch (ExecutionException | RuntimeException e) {
      Throwable cause = e;
      while (!(cause instanceof IOException) && cause.getCause() != null) {
        cause = cause.getCause();
      }
      if (!(cause instanceof IOException)) {
        // Such a message may quote the Authorization header.
        throw failure(writes, cause.getClass().getName(), advice(401), null);
      }
      if (cause instanceof SSLHandshakeException) {
        throw failure(
            false,
            cause.toString(),
            "Check the certificate authority, and that the server is up.",
            cause);
      }
      boolean sent =
          !(cause instanceof ConnectException || cause instanceof HttpConnectTimeoutException);
      throw failure(writes && sent, cause.toString(), advice, cause);
    }
  }

  /** A throttled request was not looked at, so it is the one kind that is safe to send again. */
  private HttpResponse<String> untilAdmitted(String method, String path, @Nullable Object body)
      throws InterruptedException, ExecutionException, TimeoutException {
    HttpRequest.Builder request =
        client.request().uri(base + path).header("Accept", "application/json");
    if (body != null) {
      String type = method.equals("PATCH") ? "application/merge-patch+json" : "application/json";
      request.method(method, type, JSON.valueToTree(body).toString());
    }
    long deadline = System.nanoTime() + MILLISECONDS.toNanos(timeoutMillis);
    for (long pause = 100; ; pause *= 2) {
      HttpResponse<String> response = client.send(request.build(), deadline);
      if (response.code() != TOO_MANY_REQUESTS || pause > timeoutMillis / 3) {
        return response;
      }
      Thread.sleep(pause);
    }
  }

  private static JsonNode parse(@Nullable String body) {
    try {
      return JSON.readTree(body == null ? "" : body);
    } catch (JsonProcessingException proxysErrorPage) {
      return MissingNode.getInstance();
    }
  }

  private String advice(int code) {
    return switch (code) {
      case 401 -> "Check the service account's token, or the kubeconfig's server and credentials.";
      case 403 -> "Bind a Role that may get, list, create, patch and delete leases.";
      case 404 -> "Check the server's address, and that the namespace " + namespace + " exists.";
      case TOO_MANY_REQUESTS -> "The API server is overloaded. Take fewer locks, or longer leases.";
      default -> "Check the API server.";
    };
  }

  private LockStoreException failure(
      boolean inDoubt, String what, String advice, @Nullable Throwable cause) {
    String message =
        ("A call to " + this + " failed: " + Settings.printable(what.strip()) + ". " + advice)
            .strip();
    return inDoubt
        ? new LockStoreException(message, cause)
        : LockStoreException.refused(message, cause);
  }

  void close() {
    client.close();
  }

  @Override
  public String toString() {
    return "kubernetes://" + namespace;
  }
}
