package dev.soloist.redis;

import static dev.soloist.redis.Support.eventually;
import static dev.soloist.redis.Support.patient;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.LockEvent;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.SkipReason;
import dev.soloist.servers.RedisServer;
import dev.soloist.servers.TcpProxy;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Renewal;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class FaultTest {
  @AutoClose private final RedisServer server = RedisServer.launch();
  @AutoClose private final TcpProxy proxy = TcpProxy.to(server);

  @Test
  void renewalResumesAfterABriefOutage() {
    Set<LockEvent.Type> events = ConcurrentHashMap.newKeySet();
    try (Locker locker =
            Locker.builder(patient(proxy.url())).listener(e -> events.add(e.type())).build();
        Locker observer = Locker.open(patient(server.url()));
        Lease lease = locker.acquire("lock", lease(12))) {
      proxy.cut();
      Instant expiry = expiry(observer);
      eventually().until(() -> events.contains(LockEvent.Type.RENEWAL_FAILED));
      proxy.heal();

      eventually().until(() -> expiry(observer).isAfter(expiry));
      assertThat(lease.isHeld()).isTrue();
    }
  }

  @Test
  void aHolderThatIsCutOffKnowsBeforeItsSuccessorStarts() {
    try (Locker locker = Locker.open(patient(proxy.url()));
        Locker other = Locker.open(patient(server.url()))) {
      Lease lease = locker.acquire("lock", lease(4));
      AtomicBoolean told = new AtomicBoolean();
      lease.onLost(() -> told.set(true));
      proxy.silent();

      Lease next = other.acquire("lock", LockOptions.defaults().withWait(Support.LONG));
      assertThat(lease.isHeld()).isFalse();
      assertThat(next.token()).isGreaterThan(lease.token());
      eventually().untilTrue(told);

      proxy.heal();
      lease.close();
      assertThat(other.admin().inspect("lock").holders())
          .singleElement()
          .matches(holder -> holder.token() == next.token());
    }
  }

  @Test
  void oneReleaseFreesALockWhoseGrantWasLostOnTheWay() {
    try (Locker locker = Locker.open(patient(proxy.url()))) {
      // Else the lost reply would only say that the script is unknown.
      locker.acquire("first").close();
      proxy.dropNextReplyTo("lock:second");
      Lease lease = locker.acquire("second", LockOptions.defaults().withPermits(2));
      assertThat(proxy.droppedReplies()).isEqualTo(1);
      assertThat(locker.admin().inspect("second").holders()).hasSize(1);

      lease.close();
      assertThat(locker.admin().locks()).isEmpty();
    }
  }

  @Test
  void aJobWhoseGrantOrReleaseWasLostOnTheWayRunsOnce() {
    try (Locker locker = Locker.open(patient(proxy.url()))) {
      locker.acquire("first").close();
      Firing firing = Firing.at(Instant.now());
      proxy.dropNextReplyTo("lock:job");

      assertThat(locker.jobs().run("job", firing, l -> proxy.dropNextReplyTo("lock:job")).ran())
          .isTrue();
      assertThat(proxy.droppedReplies()).isEqualTo(2);
      assertThat(locker.jobs().run("job", firing, l -> {}).skipReason())
          .contains(SkipReason.ALREADY_RUN);
    }
  }

  @Test
  void everyStepSurvivesAFlushOfTheScripts() {
    List<String> names = Support.names(3);
    try (LockStore store = Support.store(patient(server.url()))) {
      for (int round = 0; round < 2; round++) {
        server.cli("SCRIPT", "FLUSH");
        names.forEach(name -> Support.take(store, name));
        assertThat(store.renew(Support.renewals(names)).validFor()).hasSize(3);
        assertThat(store.list(null).entries()).hasSize(3);
        assertThat(Support.free(store, names.get(0))).isTrue();
        assertThat(store.evict(names.get(1))).isEqualTo(1);
      }
    }
  }

  @Test
  void tokensRiseAfterARestartThatLosesEverything() {
    try (Locker locker = Locker.open(patient(server.url()))) {
      Lease before = locker.acquire("lock");
      before.close();
      server.kill();
      assertThatThrownBy(() -> locker.tryAcquire("other")).isInstanceOf(LockStoreException.class);
      server.start();
      assertThat(server.cli("EXISTS", "soloist:default:token")).isEqualTo("0");

      assertThat(locker.acquire("lock", lease(4).withWait(Support.LONG)).token())
          .isGreaterThan(before.token());
    }
  }

  @Test
  void tokensRiseWhileTheServersClockIsBehindTheNewestOne() {
    try (LockStore store = Support.store(patient(server.url()))) {
      long ahead = Support.take(store, "first") + Duration.ofDays(1).toNanos() / 1000;
      server.cli("SET", "soloist:default:token", Long.toString(ahead));

      assertThat(Support.take(store, "second")).isEqualTo(ahead + 1);
      assertThat(Support.take(store, "third")).isEqualTo(ahead + 2);
    }
  }

  @Test
  void aRestartWithPersistenceFailsNoCallAndKeepsHolders() {
    try (RedisServer durable = RedisServer.builder().persistent().launch();
        LockStore store = Support.store(patient(durable.url()))) {
      Support.take(store, "lock");
      durable.kill();
      durable.start();

      assertThat(Support.free(store, "lock")).isTrue();
    }
  }

  @Test
  void hintsFlowAgainAfterARestart() {
    Semaphore hints = new Semaphore(0);
    try (LockStore store = Support.store(patient(server.url()))) {
      store.watch("lock", hints::release);
      eventually().until(hints::tryAcquire);
      server.restart();

      eventually().until(hints::tryAcquire);
      Support.assertHintsFlow(store, "other");
    }
  }

  @Test
  void aSubscriptionThatFellSilentIsReplaced() {
    Semaphore hints = new Semaphore(0);
    try (LockStore store = Support.store(proxy.url() + "?timeout=1s")) {
      store.watch("lock", hints::release);
      eventually().until(hints::tryAcquire);
      int connections = proxy.acceptedConnections();
      proxy.silent();

      eventually().until(() -> proxy.acceptedConnections() > connections);
      hints.drainPermits();
      proxy.heal();
      eventually().until(hints::tryAcquire);
    }
  }

  @Test
  void aDemotedServerIsNamedAndDialledAnew() {
    try (RedisServer successor = RedisServer.launch();
        Locker locker = Locker.open(patient(proxy.url()))) {
      server.cli("REPLICAOF", successor.host(), Integer.toString(successor.port()));
      assertThatThrownBy(() -> locker.tryAcquire("lock"))
          .isInstanceOf(LockStoreException.class)
          .hasMessageContaining("This is a replica");

      eventually().until(() -> proxy.openConnections() == 0);
    }
  }

  @Test
  void aFullServerRefusesGrantsButStillReleases() {
    try (LockStore store = Support.store(patient(server.url()))) {
      Support.take(store, "held");
      server.cli("CONFIG", "SET", "maxmemory", "1");

      assertThatThrownBy(() -> Support.take(store, "lock"))
          .isInstanceOf(LockStoreException.class)
          .hasMessageContaining("raise maxmemory");
      assertThat(Support.free(store, "held")).isTrue();
    }
  }

  @Test
  void aLargeRenewalToAServerThatReadsNothingEnds() {
    // Far more than the sockets' buffers hold, so that it is the write that blocks.
    Renewal large = new Renewal("n".repeat(32_000), "id", Support.LONG, Duration.ZERO);
    try (LockStore store = Support.store(proxy.url() + "?timeout=1s")) {
      eventually().ignoreExceptions().until(() -> store.ping().isPresent());
      proxy.silent();

      assertThatThrownBy(() -> store.renew(Collections.nCopies(1000, large)))
          .isInstanceOf(LockStoreException.class)
          .hasMessageContaining("took too long");
    }
  }

  private static LockOptions lease(int seconds) {
    return LockOptions.defaults().withLease(Duration.ofSeconds(seconds));
  }

  private static Instant expiry(Locker observer) {
    return observer.admin().inspect("lock").holders().get(0).expiresAt();
  }
}
