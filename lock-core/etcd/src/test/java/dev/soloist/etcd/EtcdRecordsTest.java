package dev.soloist.etcd;

import static dev.soloist.etcd.Steps.patient;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.soloist.LockStoreException;
import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.TcpProxy;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Write;
import dev.soloist.spi.Settings;
import dev.soloist.testkit.RecordStoreContract;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.KeyValue;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EtcdRecordsTest extends RecordStoreContract {
  @AutoClose private static final EtcdServer SERVER = EtcdServer.launch();

  @Override
  protected String url() {
    return SERVER.url();
  }

  @Test
  void recordIsStoredInFormat1AndListingsDoNotFetchIt() {
    try (LockStore store = Steps.store(patient(SERVER.url(), "layout"))) {
      store.records().orElseThrow().write(new Write("jobs/100%", "text", null));

      assertThat(SERVER.etcdctl("get", "--prefix", "/soloist/layout/"))
          .isEqualTo(
              "/soloist/layout/\u001ejobs%2F100%25/delay/record\nformat=1\nrecord-format=1\ntext");
      assertThat(store.list(null).entries()).isEmpty();
    }
  }

  /** Release 1 lists every key of the namespace, and reads each by these rules of format 1. */
  @Test
  void toAReaderOfLocksARecordIsAnUnusedNameThatNobodyCanAskFor() throws Exception {
    Keys keys = new Keys("old");
    try (Client client = Client.builder().endpoints(SERVER.endpoint()).build();
        LockStore store = EtcdLockStore.of(client, "old", Steps.LONG)) {
      store.records().orElseThrow().write(new Write("a/lock", "any\n\ntext", null));
      List<KeyValue> stored =
          client.getKVClient().get(keys.root(), Transaction.PREFIX).get().getKvs();

      String name = keys.nameOf(stored.get(0));
      Snapshot snapshot = new Snapshot(keys.of(name), stored);
      assertThat(snapshot.ledger().isEmpty()).isTrue();
      assertThatThrownBy(() -> Settings.name("name", name)).hasMessageContaining("control");
    }
  }

  @Test
  void unknownFormatVersionIsRefusedAndLeftAlone() {
    String key = "/soloist/later/\u001ekey/delay/record";
    String value = "format=1\nrecord-format=2\ntext";
    SERVER.etcdctl("put", key, value);
    try (LockStore store = Steps.store(patient(SERVER.url(), "later"))) {
      RecordStore records = store.records().orElseThrow();

      assertThatThrownBy(() -> records.read("key"))
          .hasMessageContainingAll("format version", "key/delay/record");
      records.write(new Write("sound", "text", null));
      RecordStore.Page first = records.scan("", null, 1);
      assertThat(first.entries()).isEmpty();
      assertThat(records.scan("", first.next(), 1).entries())
          .containsExactly(records.read("sound").entry());
      assertThat(records.write(new Write("key", "new", null))).isEmpty();
      assertThat(SERVER.etcdctl("get", "--print-value-only", key)).isEqualTo(value);
    }
  }

  @Test
  void writeWhoseReplyIsLostIsInDoubtAndNoConflict() {
    try (TcpProxy link = TcpProxy.to(SERVER);
        LockStore store = Steps.store(patient(link.url(), "doubt"))) {
      store.ping();
      link.dropNextReplyTo("record-format");
      Write write = new Write("key", "text", null);

      LockStoreException error =
          catchThrowableOfType(
              LockStoreException.class, () -> store.records().orElseThrow().write(write));

      assertThat(error.isInDoubt()).isTrue();
      assertThat(link.droppedReplies()).isPositive();
    }
  }
}
