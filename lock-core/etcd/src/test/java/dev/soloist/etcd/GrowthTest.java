package dev.soloist.etcd;

import static dev.soloist.etcd.Steps.eventually;
import static dev.soloist.etcd.Steps.patient;
import static dev.soloist.etcd.Steps.request;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.servers.EtcdServer;
import dev.soloist.servers.TcpProxy;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** What locks cost in requests, keys, threads and connections. */
@Isolated
class GrowthTest {
  @AutoClose private static final EtcdServer SERVER = EtcdServer.launch();

  @Test
  void uncontendedAcquireAndReleaseAreOneTransactionEach() {
    try (Locker locker = Locker.open(patient(SERVER.url(), "requests"))) {
      // No check for orphans falls due within this lease's first third.
      LockOptions options = LockOptions.defaults().withLease(Steps.LONG);
      locker.acquire("lock", options).close();
      long transactions = calls("Txn");
      long others = calls("Range") + calls("LeaseGrant");
      for (int i = 0; i < 50; i++) {
        locker.acquire("lock", options).close();
      }
      assertThat(calls("Txn") - transactions).isEqualTo(100);
      assertThat(calls("Range") + calls("LeaseGrant")).isEqualTo(others);
    }
  }

  @Test
  void skippedFiringIsOneReadAndNoWrite() {
    try (Locker locker = Locker.open(patient(SERVER.url(), "skips"))) {
      Firing firing = Firing.at(Instant.now());
      locker.jobs().run("job", firing, lease -> {});
      long reads = calls("Range");
      long others = calls("Txn") + calls("LeaseGrant");

      assertThat(locker.jobs().run("job", firing, lease -> {}).ran()).isFalse();
      assertThat(calls("Range") - reads).isEqualTo(1);
      assertThat(calls("Txn") + calls("LeaseGrant")).isEqualTo(others);
    }
  }

  @Test
  void waitersOfOneStoreShareTheirReads() throws Exception {
    try (TcpProxy link = TcpProxy.to(SERVER);
        LockStore store = Steps.store(patient(link.url(), "crowd"))) {
      store.acquire(request("lock", false));
      store.acquire(request("lock", false));
      link.slow(Duration.ofMillis(100));
      long reads = calls("Range");

      assertThat(inParallel(32, unused -> store.acquire(request("lock", false))))
          .hasOnlyElementsOfType(AcquireResult.Busy.class);
      assertThat(calls("Range") - reads).isBetween(1L, 16L);
    }
  }

  @Test
  void namesUsedOnceLeaveNoKeyAndNoLeaseOfTheirOwn() throws Exception {
    try (Locker locker = Locker.open(patient(SERVER.url(), "once"))) {
      long leases = calls("LeaseGrant");
      long newest = Collections.max(inParallel(3_000, name -> locker.withLock(name, Lease::token)));

      assertThat(Steps.keys(SERVER, "/soloist/once/")).isEmpty();
      assertThat(calls("LeaseGrant") - leases).isLessThan(10);
      Steps.compact(SERVER);
      assertThat(Steps.nextToken(locker, "name-0")).isGreaterThan(newest);
    }
  }

  @Test
  void tenThousandLocksStayAliveOnFewThreadsAndConnections() throws Exception {
    // gRPC shares its network threads, so they count only once earlier clients have let them go.
    eventually()
        .untilAsserted(() -> assertThat(threads()).filteredOn(GrowthTest::servesAStore).isEmpty());
    Set<Thread> before = threads();
    Duration length = Duration.ofSeconds(8);
    try (TcpProxy link = TcpProxy.to(SERVER);
        Locker locker = Locker.open(patient(link.url(), "many"))) {
      LockOptions options = LockOptions.defaults().withLease(length);
      List<Lease> leases = inParallel(10_000, name -> locker.acquire(name, options));
      // Taking them at once needs more threads, as many as the machine's stalls call for.
      eventually()
          .until(
              () ->
                  threads().stream()
                      .noneMatch(t -> !before.contains(t) && t.getName().equals("soloist-batch")));

      eventually()
          .pollInterval(Duration.ofMillis(200))
          .during(length.multipliedBy(3))
          .until(
              () -> {
                List<String> now =
                    threads().stream()
                        .filter(thread -> !before.contains(thread))
                        .map(Thread::getName)
                        .filter(name -> !name.contains("proxy") && !name.startsWith("loader"))
                        .toList();
                assertThat(now).hasSizeBetween(1, 8);
                assertThat(link.openConnections()).isBetween(1, 8);
                return leases.stream().allMatch(Lease::isHeld);
              });
      assertThat(locker.admin().locks().count()).isEqualTo(10_000);
      inParallel(
          10_000,
          name -> {
            leases.get(Integer.parseInt(name.substring(5))).close();
            return name;
          });
    }
  }

  private static boolean servesAStore(Thread thread) {
    return Stream.of("soloist-etcd", "grpc-nio-worker", "jetcd-")
        .anyMatch(thread.getName()::startsWith);
  }

  private static Set<Thread> threads() {
    return Thread.getAllStackTraces().keySet();
  }

  private static <T> List<T> inParallel(int names, Function<String, T> step) throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(32, task -> new Thread(task, "loader"));
    try {
      List<Future<T>> futures =
          IntStream.range(0, names)
              .mapToObj(i -> pool.submit(() -> step.apply("name-" + i)))
              .toList();
      List<T> results = new ArrayList<>();
      for (Future<T> future : futures) {
        results.add(future.get());
      }
      return results;
    } finally {
      pool.shutdownNow();
    }
  }

  private static long calls(String method) {
    return Steps.metric(SERVER, "grpc_server_started_total{grpc_method=\"" + method + "\"");
  }
}
