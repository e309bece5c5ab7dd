package dev.soloist.redis;

import static dev.soloist.redis.Support.eventually;
import static dev.soloist.redis.Support.patient;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Finding;
import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.SkipReason;
import dev.soloist.servers.RedisSentinel;
import dev.soloist.servers.RedisServer;
import dev.soloist.spi.LockStore;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class SentinelTest {
  @AutoClose
  private final RedisSentinel group = RedisSentinel.launch(RedisServer.builder().password("pw"));

  @BeforeEach
  void awaitReplica() {
    // A process counts as promoted, not restarted, only if it is known to be older than a check.
    eventually().until(() -> Support.info(group.replica(), "uptime_in_seconds") >= 2);
  }

  @Test
  void confirmedLocksAndClaimsOutliveThePrimary() {
    Firing firing = Firing.at(Instant.now());
    try (LockStore store = Support.store(patient(group.url()));
        Locker locker = Locker.open(patient(group.url()))) {
      assertThat(locker.jobs().run("job", firing, lease -> {}).ran()).isTrue();
      Lease held = locker.acquire("lock", LockOptions.defaults().withLease(Support.LONG));
      Support.assertHintsFlow(store, "before");
      String version = Support.create(store.records().orElseThrow(), "key");

      group.crashPrimary();

      assertThat(locker.tryAcquire("lock")).isEmpty();
      assertThat(locker.jobs().run("job", firing, lease -> {}).skipReason())
          .contains(SkipReason.ALREADY_RUN);
      held.complete();
      assertThat(Support.take(store, "lock")).isGreaterThan(held.token());
      Support.assertHintsFlow(store, "after");
      assertThat(store.records().orElseThrow().delete("key", version)).isTrue();
    }
  }

  @Test
  void aPlannedFailoverIsFollowedWithoutTheFirstSentinel() {
    Semaphore hints = new Semaphore(0);
    try (LockStore store = Support.store(patient(group.url() + "/2"))) {
      long before = Support.take(store, "first");
      store.watch("lock", hints::release);
      eventually().until(hints::tryAcquire);
      group.sentinels().get(0).kill();

      RedisServer next = group.failover();

      assertThat(Support.take(store, "second")).isGreaterThan(before);
      assertThat(next.cli("-n", "2", "EXISTS", "soloist:default:lock:second")).isEqualTo("1");
      eventually().until(() -> next.cli("PUBSUB", "CHANNELS").contains("lock:lock"));
    }
  }

  @Test
  void aGrantThatNoReplicaConfirmsIsAnErrorAndIsUndone() {
    try (Locker plain = Locker.open(patient(group.url(), "replicas=0"));
        Locker locker = Locker.open(group.url() + "?timeout=3s&replicas=1")) {
      assertThat(Support.finding(plain, "replication").severity())
          .isEqualTo(Finding.Severity.WARNING);
      group.replica().kill();

      assertThatThrownBy(
              () -> locker.tryAcquire("lock", LockOptions.defaults().withLease(Support.LONG)))
          .isInstanceOf(LockStoreException.class)
          .hasMessageContaining("Only 0 of 1 replicas");
      eventually().until(() -> plain.tryAcquire("lock").isPresent());
    }
  }

  @Test
  void aLostReplicaIsGivenUpOnlyWhenMostSentinelsNameThePrimary() {
    try (Locker locker = Locker.open(group.url() + "?timeout=3s")) {
      locker.acquire("confirmed").close();
      RedisServer replica = group.replica();
      group.sentinels().subList(1, 3).forEach(RedisServer::kill);
      replica.kill();

      // For longer than a replica is waited for. The sentinels that are gone may have promoted it.
      for (String name : Support.names(2)) {
        assertThatThrownBy(() -> locker.tryAcquire(name)).hasMessageContaining("Only 0 of 1");
      }

      group.sentinels().get(1).start();
      eventually()
          .ignoreException(LockStoreException.class)
          .until(() -> locker.tryAcquire("other").isPresent());
    }
  }

  @Test
  void aPrimaryThatRestartsEmptyHasItsLocksRestored() {
    try (LockStore holding = Support.store(patient(group.url()));
        LockStore other = Support.store(patient(group.url()))) {
      Support.take(holding, "held");
      other.ping();
      RedisServer primary = group.primary();
      primary.kill();
      primary.start();

      Support.assertHeldBack(() -> Support.take(other, "lock"));
      eventually().until(() -> other.inspect("held").holders().size() == 1);
    }
  }

  @Test
  void theKnownPrimaryServesWhileNoSentinelAnswers() {
    try (LockStore store = Support.store(patient(group.url()))) {
      assertThatThrownBy(() -> Locker.open(patient(group.url() + "-typo")))
          .isInstanceOf(LockStoreException.class)
          .hasMessageContaining("knows no master");
      Support.take(store, "lock");
      group.sentinels().forEach(RedisServer::kill);

      // For longer than a sentinel's answer is trusted.
      eventually()
          .during(Duration.ofSeconds(2))
          .until(() -> store.inspect("lock").holders().size() == 1);
    }
  }
}
