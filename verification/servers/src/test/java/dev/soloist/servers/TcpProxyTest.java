package dev.soloist.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TcpProxyTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final RedisServer redis = RedisServer.launch();
  private final TcpProxy proxy = TcpProxy.to(redis);

  @AfterEach
  void stop() {
    proxy.close();
    redis.close();
  }

  @Test
  void passesTrafficAndCountsConnections() throws IOException {
    assertThat(proxy.url()).isEqualTo("redis://127.0.0.1:" + proxy.port());
    try (Socket socket = connect()) {
      assertThat(increment(socket)).isEqualTo(":1");
      assertThat(proxy.openConnections()).isEqualTo(1);
    }
    await().atMost(PATIENCE).until(() -> proxy.openConnections() == 0);
    assertThat(proxy.acceptedConnections()).isEqualTo(1);
  }

  @Test
  void cutResetsAndRefusesUntilHealed() throws IOException {
    try (Socket socket = connect()) {
      increment(socket);
      proxy.cut();
      assertThatThrownBy(() -> reply(socket)).isInstanceOf(SocketException.class);
    }
    assertThatThrownBy(this::connect).isInstanceOf(ConnectException.class);
    proxy.heal();
    try (Socket socket = connect()) {
      assertThat(increment(socket)).isEqualTo(":2");
    }
  }

  @Test
  void closedPortsRefuseWhileChildProcessesStart() throws Exception {
    FutureTask<Void> children =
        new FutureTask<>(
            () -> {
              for (int i = 0; i < 200; i++) {
                new ProcessBuilder("true").start().waitFor();
              }
              return null;
            });
    new Thread(children).start();
    for (int i = 0; i < 200; i++) {
      proxy.cut();
      assertThatThrownBy(this::connect).isInstanceOf(ConnectException.class);
      proxy.heal();
    }
    children.get();
  }

  @Test
  void silenceHoldsOpenAndNewConnectionsUntilHealed() throws IOException {
    try (Socket old = connect()) {
      increment(old);
      proxy.silent();
      try (Socket fresh = connect()) {
        assertUnanswered(old);
        assertUnanswered(fresh);
        assertThat(redis.cli("GET", "n")).isEqualTo("1");
        proxy.heal();
        assertThat(List.of(reply(old), reply(fresh))).containsExactlyInAnyOrder(":2", ":3");
      }
    }
  }

  @Test
  void silenceHidesTheDeathOfTheServer() throws IOException {
    try (Socket socket = connect()) {
      increment(socket);
      proxy.silent();
      redis.kill();
      assertUnanswered(socket);
    }
  }

  @Test
  void slowDelaysBothDirections() throws IOException {
    try (Socket socket = connect()) {
      increment(socket);
      proxy.slow(Duration.ofMillis(100));
      long started = System.nanoTime();
      assertThat(increment(socket)).isEqualTo(":2");
      assertThat(Duration.ofNanos(System.nanoTime() - started))
          .isGreaterThanOrEqualTo(Duration.ofMillis(200));
    }
  }

  @Test
  void lostRepliesStillTakeEffectOnTheServer() throws IOException {
    try (Socket socket = connect()) {
      proxy.loseReplies();
      assertUnanswered(socket);
      await().atMost(PATIENCE).until(() -> proxy.droppedReplies() == 1);
      assertThat(redis.cli("GET", "n")).isEqualTo("1");
      proxy.heal();
      assertThatThrownBy(() -> reply(socket)).isInstanceOf(SocketException.class);
    }
  }

  @Test
  void dropsOneReplyOnly() throws IOException {
    proxy.dropNextReply();
    try (Socket first = connect();
        Socket second = connect()) {
      assertThatThrownBy(() -> increment(first)).isInstanceOf(SocketException.class);
      assertThat(increment(second)).isEqualTo(":2");
    }
  }

  @Test
  void dropsTheReplyToTheChosenRequest() throws IOException {
    proxy.dropNextReplyTo("INCR");
    try (Socket socket = connect()) {
      send(socket, "PING");
      assertThat(reply(socket)).isEqualTo("+PONG");
      assertThatThrownBy(() -> increment(socket)).isInstanceOf(SocketException.class);
      assertThat(redis.cli("GET", "n")).isEqualTo("1");
    }
  }

  @Test
  void dropsTheChosenReply() throws IOException {
    proxy.dropNextReplyWith(":2");
    try (Socket socket = connect()) {
      assertThat(increment(socket)).isEqualTo(":1");
      assertThatThrownBy(() -> increment(socket)).isInstanceOf(SocketException.class);
      assertThat(redis.cli("GET", "n")).isEqualTo("2");
    }
  }

  @Test
  void replacesTextInRepliesOnly() throws IOException {
    proxy.replaceInReplies(":1", ":100");
    proxy.replaceInReplies("INCR", "DECR");
    try (Socket socket = connect()) {
      assertThat(increment(socket)).isEqualTo(":100");
      assertThat(increment(socket)).isEqualTo(":2");
    }
  }

  @Test
  void pausedServerAnswersOnceResumedAndCanBeStopped() throws IOException {
    try (Socket socket = connect()) {
      redis.pause();
      assertUnanswered(socket);
      redis.resume();
      assertThat(reply(socket)).isEqualTo(":1");
    }
    redis.pause();
    redis.stop();
    assertThat(redis.isRunning()).isFalse();
  }

  private Socket connect() throws IOException {
    return new Socket(InetAddress.getLoopbackAddress(), proxy.port());
  }

  private static void assertUnanswered(Socket socket) throws IOException {
    send(socket, "INCR n");
    socket.setSoTimeout(150);
    assertThatThrownBy(() -> socket.getInputStream().read())
        .isInstanceOf(SocketTimeoutException.class);
  }

  private static String increment(Socket socket) throws IOException {
    send(socket, "INCR n");
    return reply(socket);
  }

  private static void send(Socket socket, String command) throws IOException {
    socket.getOutputStream().write((command + "\r\n").getBytes(UTF_8));
  }

  private static String reply(Socket socket) throws IOException {
    socket.setSoTimeout((int) PATIENCE.toMillis());
    StringBuilder line = new StringBuilder();
    for (int c; (c = socket.getInputStream().read()) >= 0 && c != '\n'; ) {
      line.append((char) c);
    }
    return line.toString().strip();
  }
}
