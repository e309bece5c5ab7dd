package dev.soloist.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.sun.net.httpserver.HttpServer;
import dev.soloist.LockStoreException;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Write;
import io.fabric8.kubernetes.client.Config;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Replies of an overloaded server, or of a load balancer in front of it. */
class ErrorRepliesTest {
  private final Queue<Integer> codes = new ConcurrentLinkedQueue<>();
  private final Config config = Config.empty();
  private HttpServer server;
  private RecordStore records;

  @BeforeEach
  void start() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          exchange.getRequestBody().readAllBytes();
          int code = codes.remove();
          String body = code == 201 ? "{\"metadata\": {\"resourceVersion\": \"7\"}}" : "<html>";
          exchange.sendResponseHeaders(code, body.length());
          exchange.getResponseBody().write(body.getBytes(UTF_8));
          exchange.close();
        });
    server.start();
    config.setMasterUrl("http://127.0.0.1:" + server.getAddress().getPort());
    records =
        KubernetesLockStore.of(config, "soloist", "default", Duration.ofSeconds(30))
            .records()
            .orElseThrow();
  }

  @AfterEach
  void stop() {
    records.close();
    server.stop(0);
  }

  @Test
  void aThrottledWriteIsSentAgain() {
    codes.addAll(List.of(429, 429, 201));
    assertThat(records.write(new Write("key", "text", null))).contains("7");
  }

  @Test
  void aServerErrorLeavesAWriteInDoubtThoughTheApplicationsConfigAsksForRetries() {
    codes.addAll(List.of(504, 201));
    assertThatExceptionOfType(LockStoreException.class)
        .isThrownBy(() -> records.write(new Write("key", "text", null)))
        .matches(LockStoreException::isInDoubt);
    assertThat(codes).containsExactly(201);
    assertThat(config.getRequestRetryBackoffLimit()).isPositive();
  }

  @Test
  void aPageThatIsNotTheApiServersNeverPassesForAMissingRecord() {
    for (int code : List.of(404, 200)) {
      codes.add(code);
      assertThatExceptionOfType(LockStoreException.class)
          .isThrownBy(() -> records.read("key"))
          .withMessageContaining("HTTP " + code);
    }
  }
}
