package dev.soloist.redis;

import static dev.soloist.redis.Support.eventually;
import static dev.soloist.redis.Support.info;
import static dev.soloist.redis.Support.patient;
import static dev.soloist.redis.Support.scriptCalls;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.SkipReason;
import dev.soloist.servers.RedisServer;
import dev.soloist.spi.LockStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Counts commands, writes, keys, threads and connections. Nothing here is timed. */
@Isolated
class CostTest {
  private static final String WRITES = "rdb_changes_since_last_save";

  @AutoClose private final RedisServer server = RedisServer.launch();

  @Test
  void aLockOrARunIsTwoCallsAndASkippedFiringIsOneThatWritesNothing() {
    Firing firing = Firing.at(Instant.now());
    try (Locker locker = Locker.open(patient(server.url()))) {
      locker.acquire("loads the scripts").close();
      long calls = scriptCalls(server);
      locker.acquire("lock").close();
      assertThat(locker.jobs().run("job", firing, lease -> {}).ran()).isTrue();
      assertThat(scriptCalls(server) - calls).isEqualTo(4);

      locker.acquire("busy", LockOptions.defaults().withLease(Support.LONG));
      calls = scriptCalls(server);
      long writes = info(server, WRITES);
      assertThat(locker.jobs().run("job", firing, lease -> {}).skipReason())
          .contains(SkipReason.ALREADY_RUN);
      assertThat(locker.jobs().run("busy", firing, lease -> {}).skipReason())
          .contains(SkipReason.BUSY);
      assertThat(locker.tryAcquire("busy")).isEmpty();
      assertThat(scriptCalls(server) - calls).isEqualTo(3);
      assertThat(info(server, WRITES)).isPositive().isEqualTo(writes);
      assertThat(info(server, "cmdstat_wait:calls")).isZero();
    }
  }

  @Test
  void namesThatAreUsedOnceLeaveTwoKeysBetweenThem() {
    try (LockStore store = Support.store(patient(server.url()))) {
      long newest = 0;
      for (String name : Support.names(5_000)) {
        long token = Support.take(store, name);
        assertThat(token).isGreaterThan(newest);
        newest = token;
        Support.free(store, name);
      }
      assertThat(server.cli("KEYS", "*").lines())
          .containsExactlyInAnyOrder("soloist:default:token", "soloist:default:epoch");
      assertThat(Support.take(store, "name-0")).isGreaterThan(newest);
    }
  }

  @Test
  void allWatchesShareOneConnectionAndEndWithTheirSubscription() {
    try (LockStore store = Support.store(patient(server.url()))) {
      CountDownLatch flowing = new CountDownLatch(500);
      List<LockStore.Watch> watches =
          Support.names(500).stream().map(name -> store.watch(name, flowing::countDown)).toList();
      eventually().until(() -> flowing.getCount() == 0);
      assertThat(Support.connections(server)).isEqualTo(1);

      watches.forEach(LockStore.Watch::close);
      eventually().until(() -> server.cli("PUBSUB", "CHANNELS", "*:lock:*").isEmpty());
    }
    eventually().until(() -> Support.connections(server) == 0);
  }

  @Test
  void tenThousandLocksLastThreeLeasesOnFewThreadsConnectionsAndCommands() {
    Duration lease = Duration.ofSeconds(6);
    Set<Thread> others = soloistThreads();
    try (Locker locker = Locker.open(patient(server.url()))) {
      List<Lease> leases = hold(locker, lease);
      // Taking them at once needs more threads, as many as the machine's stalls call for.
      eventually()
          .until(
              () ->
                  soloistThreads().stream()
                      .noneMatch(t -> !others.contains(t) && t.getName().equals("soloist-batch")));
      long calls = scriptCalls(server);
      long start = System.nanoTime();
      AtomicLong mostThreads = new AtomicLong();
      eventually()
          .pollInterval(Duration.ofMillis(250))
          .until(
              () -> {
                long own = soloistThreads().stream().filter(t -> !others.contains(t)).count();
                mostThreads.accumulateAndGet(own, Math::max);
                return System.nanoTime() - start > lease.multipliedBy(3).toNanos();
              });
      double perSecond = (scriptCalls(server) - calls) * 1e9 / (System.nanoTime() - start);
      System.out.printf(
          "%d threads, %d connections, %.1f commands/s%n",
          mostThreads.get(), Support.connections(server), perSecond);

      assertThat(leases).allMatch(Lease::isHeld);
      assertThat(server.cli("DBSIZE")).isEqualTo("10002");
      assertThat(mostThreads.get()).isBetween(1L, 6L);
      assertThat(Support.connections(server)).isBetween(1L, 8L);
      assertThat(perSecond).isBetween(1.0, 20.0);
    }
    eventually().until(() -> others.containsAll(soloistThreads()));
    eventually().until(() -> Support.connections(server) == 0);
  }

  private static List<Lease> hold(Locker locker, Duration lease) {
    LockOptions options = LockOptions.defaults().withLease(lease);
    return Support.names(10_000).parallelStream().map(n -> locker.acquire(n, options)).toList();
  }

  private static Set<Thread> soloistThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("soloist-"))
        .collect(Collectors.toSet());
  }
}
