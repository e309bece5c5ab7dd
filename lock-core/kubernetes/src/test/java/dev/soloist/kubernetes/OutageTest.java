package dev.soloist.kubernetes;

import static dev.soloist.kubernetes.Steps.eventually;
import static dev.soloist.kubernetes.Steps.patient;
import static dev.soloist.kubernetes.Steps.records;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.soloist.LockStoreException;
import dev.soloist.servers.KubernetesServer;
import dev.soloist.servers.TcpProxy;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Entry;
import dev.soloist.spi.RecordStore.Page;
import dev.soloist.spi.RecordStore.Write;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class OutageTest {
  @AutoClose private static KubernetesServer server;

  @BeforeAll
  static void launch() {
    Steps.assumeInstalled();
    // The cache would go on serving pages that etcd has compacted.
    server = KubernetesServer.launch("--watch-cache=false");
  }

  @Test
  void anAcknowledgedWriteSurvivesACrashAndTheStoreWorksAgain() {
    try (RecordStore records = records(patient(server.url(), "crash"));
        RecordStore unconnected = records(patient(server.url(), "crash"))) {
      String version = records.write(new Write("key", "text", null)).orElseThrow();
      server.kill();
      try {
        assertThatExceptionOfType(LockStoreException.class)
            .isThrownBy(() -> unconnected.write(new Write("key", "other", version)))
            .withMessageContaining("API server is up")
            .matches(e -> !e.isInDoubt());
      } finally {
        server.start();
      }
      eventually()
          .until(() -> records.read("key").entry(), new Entry("key", "text", version)::equals);
    }
  }

  @Test
  void aWriteWhoseReplyIsLostIsInDoubtAndNotSentAgain() {
    try (TcpProxy proxy = TcpProxy.to(server);
        RecordStore records = records(patient(server.url(proxy.port()), "lost"))) {
      // Each read leaves a connection open, so that no handshake uses up the fault.
      assertThat(records.read("key").entry()).isNull();
      assertInDoubt(proxy, () -> records.write(new Write("key", "one", null)));
      Entry created = records.read("key").entry();
      assertInDoubt(proxy, () -> records.write(new Write("key", "two", created.version())));
      Entry updated = records.read("key").entry();
      assertThat(updated.value()).isEqualTo("two");
      assertInDoubt(proxy, () -> records.delete("key", updated.version()));
      assertThat(records.read("key").entry()).isNull();
    }
  }

  private static void assertInDoubt(TcpProxy proxy, Runnable write) {
    proxy.dropNextReply();
    assertThatExceptionOfType(LockStoreException.class)
        .isThrownBy(write::run)
        .matches(LockStoreException::isInDoubt);
  }

  @Test
  void aSilentConnectionFailsInTimeAndIsGivenUp() {
    try (TcpProxy proxy = TcpProxy.to(server);
        RecordStore records = records(server.url(proxy.port()) + "&timeout=1s")) {
      assertThat(proxy.acceptedConnections()).isZero();
      eventually().until(() -> records.read("key").time() != null);
      proxy.silent();
      int connections = proxy.acceptedConnections();
      eventually()
          .until(
              () -> {
                assertThatExceptionOfType(LockStoreException.class)
                    .isThrownBy(() -> records.read("key"));
                return proxy.acceptedConnections() > connections;
              });
      proxy.heal();
      eventually().until(() -> records.read("key").time() != null);
    }
  }

  @Test
  void aConnectionThatTookLongerThanTheTimeoutIsKeptForTheNextCall() {
    try (TcpProxy proxy = TcpProxy.to(server);
        RecordStore records = records(server.url(proxy.port()) + "&timeout=2s")) {
      // One round trip fits in the timeout. With a handshake before it, it does not.
      proxy.slow(Duration.ofMillis(600));
      assertThatExceptionOfType(LockStoreException.class).isThrownBy(() -> records.read("key"));
      eventually().until(() -> records.read("key").time() != null);
    }
  }

  @Test
  void closingEndsTheConnections() {
    try (TcpProxy proxy = TcpProxy.to(server)) {
      RecordStore records = records(patient(server.url(proxy.port()), "closed"));
      records.read("key");
      assertThat(proxy.openConnections()).isPositive();
      records.close();
      records.close();
      eventually().until(() -> proxy.openConnections() == 0);
      assertThatExceptionOfType(LockStoreException.class)
          .isThrownBy(() -> records.read("key"))
          .withMessageContaining("closed");
    }
  }

  @Test
  void aScanGoesOnAfterItsContinueTokenHasExpired() {
    try (RecordStore records = records(patient(server.url(), "expired"))) {
      List.of("a", "b", "c").forEach(key -> records.write(new Write(key, "text", null)));
      Page first = records.scan("", null, 1);
      assertThat(first.entries()).extracting(Entry::key).containsExactly("a");
      String put = server.etcd().etcdctl("put", "-w", "json", "/other", "");
      server.etcd().etcdctl("compact", Steps.json(put).at("/header/revision").asText());

      Page expired = records.scan("", first.next(), 10);
      assertThat(expired.entries()).isEmpty();
      assertThat(records.scan("", expired.next(), 10).entries())
          .extracting(Entry::key)
          .containsExactly("b", "c");
    }
  }
}
