package dev.soloist.mongodb;

import static dev.soloist.mongodb.Steps.eventually;
import static dev.soloist.mongodb.Steps.patient;
import static dev.soloist.mongodb.Steps.records;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.soloist.Finding.Severity;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.servers.MongoReplicaSet;
import dev.soloist.servers.MongoServer;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Write;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplicaSetTest {
  @AutoClose private static MongoReplicaSet set;

  @BeforeAll
  static void launch() {
    Steps.assumeInstalled();
    set = MongoReplicaSet.launch();
  }

  @AfterEach
  void heal() {
    set.resume();
    set.start();
  }

  @ParameterizedTest
  @ValueSource(strings = {"killed", "frozen"})
  void aLockOutlivesItsPrimary(String fate) {
    String url = patient(set.url(), fate);
    try (Locker holder = Locker.open(url);
        Locker rival = Locker.open(url)) {
      Lease lease = holder.acquire("lock", LockOptions.defaults().withLease(Duration.ofMinutes(5)));
      MongoServer old = set.primary();
      if (fate.equals("killed")) {
        old.kill();
      } else {
        old.pause();
      }
      assertThat(set.primary()).isNotSameAs(old);

      assertThat(eventually().until(() -> rival.tryAcquire("lock"), answer -> true)).isEmpty();
      old.resume();
      lease.close();
      Lease next = eventually().until(() -> rival.tryAcquire("lock"), Optional::isPresent).get();
      assertThat(next.token()).isGreaterThan(lease.token());
      next.close();
    }
  }

  @Test
  void aPrimaryWithoutItsMajorityConfirmsNoReadOrWriteWhateverTheUrlAsksFor() {
    MongoServer primary = set.primary();
    String careless = "?directConnection=true&w=1&readConcernLevel=local&timeout=1s";
    try (RecordStore records = records(primary.url() + careless)) {
      eventually().until(() -> records.read("key").time() != null);
      set.members().stream().filter(member -> member != primary).forEach(MongoServer::pause);

      assertThatExceptionOfType(LockStoreException.class)
          .isThrownBy(() -> records.write(new Write("key", "text", null)))
          .matches(LockStoreException::isInDoubt);
      assertThatExceptionOfType(LockStoreException.class).isThrownBy(() -> records.read("key"));
    }
  }

  @Test
  void aSecondaryAnswersNoRead() {
    MongoServer primary = set.primary();
    MongoServer secondary = set.members().stream().filter(m -> m != primary).findAny().get();
    try (RecordStore records = records(patient(secondary.url(), "secondary"))) {
      assertThatExceptionOfType(LockStoreException.class)
          .isThrownBy(() -> records.read("key"))
          .withMessageContaining("leads to the primary");
    }
  }

  @Test
  void recordsAreWrittenAndScannedOnThePrimaryAndTheDoctorIsContent() {
    try (RecordStore records = records(patient(set.url() + "&readPreference=secondary", "rs"))) {
      assertThat(records.read("key").time()).isNotNull();
      String version = records.write(new Write("key", "text", null)).orElseThrow();
      assertThat(records.write(new Write("key", "other", null))).isEmpty();
      assertThat(records.scan("", null, 10).entries())
          .isEqualTo(List.of(records.read("key").entry()));
      assertThat(records.delete("key", version)).isTrue();
      assertThat(records.diagnose()).hasSize(4).allMatch(f -> f.severity() == Severity.OK);
    }
  }
}
