package dev.soloist.mongodb;

import static dev.soloist.mongodb.Steps.eventually;
import static dev.soloist.mongodb.Steps.patient;
import static dev.soloist.mongodb.Steps.records;
import static dev.soloist.mongodb.Steps.sharedServer;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.soloist.LockStoreException;
import dev.soloist.servers.MongoServer;
import dev.soloist.servers.TcpProxy;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Entry;
import dev.soloist.spi.RecordStore.Write;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class OutageTest {
  @BeforeAll
  static void startServer() {
    sharedServer();
  }

  @Test
  void anAcknowledgedWriteSurvivesACrashAndTheStoreWorksAgain() {
    try (MongoServer server = MongoServer.launch();
        RecordStore patient = records(patient(server.url(), "default"));
        RecordStore hasty = records(server.url() + "?timeout=1s")) {
      String version = patient.write(new Write("key", "text", null)).orElseThrow();
      server.kill();
      assertThatExceptionOfType(LockStoreException.class)
          .isThrownBy(() -> hasty.read("key"))
          .withMessageContaining(server.address())
          .matches(e -> !e.isInDoubt());

      server.start();
      Entry entry = new Entry("key", "text", version);
      eventually().until(() -> patient.read("key").entry(), entry::equals);
      eventually().until(() -> hasty.read("key").entry(), entry::equals);
    }
  }

  @Test
  void aWriteWhoseReplyIsLostIsInDoubtAndNotSentAgain() {
    try (TcpProxy proxy = TcpProxy.to(sharedServer());
        RecordStore records = records(patient(proxy.url() + "?retryWrites=true", "lost"))) {
      assertInDoubt(proxy, () -> records.write(new Write("doomed", "one", null)));
      Entry created = records.read("doomed").entry();
      assertInDoubt(proxy, () -> records.write(new Write("doomed", "two", created.version())));
      Entry updated = records.read("doomed").entry();
      assertThat(updated.value()).isEqualTo("two");
      assertInDoubt(proxy, () -> records.delete("doomed", updated.version()));
      assertThat(records.read("doomed").entry()).isNull();
    }
  }

  private static void assertInDoubt(TcpProxy proxy, Runnable write) {
    proxy.dropNextReplyTo("doomed");
    assertThatExceptionOfType(LockStoreException.class)
        .isThrownBy(write::run)
        .matches(LockStoreException::isInDoubt);
  }

  @Test
  void neitherCallsNorClosingHangOnASilentLink() {
    try (TcpProxy proxy = TcpProxy.to(sharedServer());
        RecordStore records = records(proxy.url() + "?timeout=500ms&namespace=silent")) {
      eventually().until(() -> records.read("key").time() != null);
      proxy.silent();
      assertThatExceptionOfType(LockStoreException.class)
          .isThrownBy(() -> records.write(new Write("key", "text", null)))
          .matches(LockStoreException::isInDoubt);
      assertThatExceptionOfType(LockStoreException.class).isThrownBy(() -> records.read("key"));
      proxy.heal();
      eventually().until(() -> records.read("key").time() != null);
      proxy.silent();
    }
  }

  @Test
  void theStoreConnectsOnFirstUseAndDisconnectsOnClose() {
    try (TcpProxy proxy = TcpProxy.to(sharedServer())) {
      RecordStore records = records(patient(proxy.url(), "lazy"));
      assertThat(proxy.acceptedConnections()).isZero();
      records.read("key");
      records.close();
      records.close();
      eventually().until(() -> proxy.openConnections() == 0);
      assertThatExceptionOfType(LockStoreException.class)
          .isThrownBy(() -> records.read("key"))
          .withMessageContaining("closed");
    }
  }
}
