package dev.soloist.redis;

import static dev.soloist.redis.Support.assertHeldBack;
import static dev.soloist.redis.Support.eventually;
import static dev.soloist.redis.Support.info;
import static dev.soloist.redis.Support.patient;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Finding;
import dev.soloist.Firing;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.servers.RedisServer;
import dev.soloist.servers.TcpProxy;
import dev.soloist.spi.LockStore;
import java.time.Instant;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A primary and its replica behind one address, as on a managed host. */
@Execution(ExecutionMode.CONCURRENT)
class ReplicasTest {
  private static final String EPOCH = "soloist:default:epoch";
  private static final String WAITS = "cmdstat_wait:calls";

  @AutoClose private final Warnings warnings = new Warnings();

  @AutoClose
  private final RedisServer primary =
      RedisServer.builder()
          .password("root")
          .user("app", "pw")
          .config("repl-diskless-sync-delay", "0")
          .launch();

  @AutoClose
  private final RedisServer replica =
      RedisServer.builder()
          .password("root")
          .user("app", "pw")
          .config("masterauth", "root")
          .config("replicaof", primary.host(), "" + primary.port())
          .launch();

  @AutoClose private final TcpProxy address = TcpProxy.to(primary);

  @BeforeEach
  void awaitReplica() {
    // A process counts as promoted, not restarted, only if it is known to be older than a check.
    eventually()
        .until(
            () ->
                replica.cli("INFO").contains("master_link_status:up")
                    && info(replica, "uptime_in_seconds") >= 2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"+info", "-info"})
  void aReplicaIsWaitedForUntilItIsLostAndAgainWhenItIsBack(String privilege) {
    primary.cli("ACL", "SETUSER", "app", privilege);
    try (LockStore store = Support.store(patient(primary.url()))) {
      store.ping();
      awaitExpected(1);
      Support.take(store, "confirmed");
      assertThat(replica.cli("EXISTS", "soloist:default:lock:confirmed")).isEqualTo("1");

      replica.kill();
      Support.take(store, "alone");
      assertThat(primary.cli("GET", EPOCH)).contains("replicas=0");
      assertThat(warnings.about(primary)).singleElement().asString().contains("lost a replica");

      replica.start();
      awaitExpected(1);
    }
  }

  @Test
  void aReplicaThatHangsIsGivenUp() {
    try (LockStore store = Support.store(patient(primary.url()))) {
      store.ping();
      awaitExpected(1);
      replica.pause();

      Support.take(store, "lock");
      assertThat(primary.cli("GET", EPOCH)).contains("replicas=0");
    }
  }

  @Test
  void aDeposedPrimaryGrantsNothingAndItsSuccessorGrantsAtOnce() {
    Firing firing = Firing.at(Instant.now());
    try (LockStore store = Support.store(patient(address.url()));
        LockStore hasty = Support.store(address.url() + "?timeout=3s")) {
      store.ping();
      awaitExpected(1);
      Support.take(store, "held");
      hasty.ping();

      replica.cli("REPLICAOF", "NO", "ONE");
      assertThatThrownBy(() -> Support.take(hasty, "lock"))
          .isInstanceOfSatisfying(LockStoreException.class, e -> assertThat(e.isInDoubt()).isTrue())
          .hasMessageContaining("Only 0 of 1 replicas");
      address.retarget(replica);

      try (Locker locker = Locker.builder(store).build()) {
        assertThat(locker.jobs().run("job", firing, lease -> {}).ran()).isTrue();
        assertThat(replica.cli("EXISTS", "soloist:default:lock:job")).isEqualTo("1");
        assertThat(locker.tryAcquire("held")).isEmpty();
      }
    }
  }

  @Test
  void aFailoverToAReplicaThatWasGivenUpIsDataLoss() {
    try (LockStore store = Support.store(patient(address.url()))) {
      store.ping();
      awaitExpected(1);
      Support.take(store, "confirmed");
      replica.cli("REPLICAOF", "NO", "ONE");
      long token = Support.take(store, "unconfirmed");

      primary.kill();
      address.retarget(replica);

      assertHeldBack(() -> Support.take(store, "lock"));
      assertThat(replica.cli("GET", "soloist:default:lock:unconfirmed")).contains("token=" + token);
    }
  }

  @Test
  void aPrimaryThatRestartsFromASnapshotIsNotTakenForItsReplica() {
    try (LockStore store = Support.store(patient(primary.url()))) {
      store.ping();
      awaitExpected(1);
      primary.cli("SAVE");
      primary.kill();
      primary.start();

      assertHeldBack(() -> Support.take(store, "lock"));
    }
  }

  @Test
  void withReplicasSetToZeroNothingWaitsAndAFailoverIsDataLoss() {
    try (LockStore store = Support.store(patient(address.url(), "replicas=0"))) {
      Support.take(store, "first");
      eventually().until(() -> replica.cli("GET", EPOCH).contains("replicas=1"));
      Support.take(store, "second");
      assertThat(info(primary, WAITS)).isZero();

      primary.kill();
      replica.cli("REPLICAOF", "NO", "ONE");
      address.retarget(replica);

      assertHeldBack(() -> Support.take(store, "lock"));
    }
  }

  @Test
  void aHostThatForbidsWaitWorksWithAWarning() {
    primary.cli("ACL", "SETUSER", "app", "-wait");
    try (Locker locker = Locker.open(patient(primary.url()))) {
      awaitExpected(1);
      locker.acquire("lock").complete();

      eventually().until(() -> warnings.about(primary).toString().contains("refuses WAIT"));
      assertThat(Support.finding(locker, "replication").severity())
          .isEqualTo(Finding.Severity.WARNING);
    }
  }

  private void awaitExpected(int replicas) {
    eventually().until(() -> primary.cli("GET", EPOCH).contains("\nreplicas=" + replicas));
  }
}
