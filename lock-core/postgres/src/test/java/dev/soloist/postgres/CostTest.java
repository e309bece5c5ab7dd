package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Firing;
import dev.soloist.JobGuard;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.SkipReason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts what is global to the server or the JVM, so these tests run one at a time. */
@Isolated
class CostTest extends StoreTestBase {

  private static int roundTrips(Runnable step) {
    int before = CountingSockets.SENT.get();
    step.run();
    return CountingSockets.SENT.get() - before;
  }

  @ParameterizedTest
  @ValueSource(strings = {"read\\%20committed", "serializable"})
  void eachStepIsOneRoundTrip(String isolation) {
    Locker locker =
        locker(
            Kind.LEASES,
            "socketFactory=" + CountingSockets.class.getName(),
            "options=-c%20default_transaction_isolation=" + isolation);
    locker.acquire("report").close();
    List<Lease> held = new ArrayList<>();
    Runnable firing = () -> locker.jobs().run("job", Firing.at(TICK), lease -> {});

    assertThat(
            roundTrips(
                () ->
                    held.add(
                        locker.acquire(
                            "report", LockOptions.defaults().withLease(Duration.ofHours(1))))))
        .isOne();
    assertThat(roundTrips(() -> locker.tryAcquire("report"))).isOne();
    assertThat(roundTrips(() -> held.get(0).extend(PATIENCE))).isOne();
    assertThat(roundTrips(held.get(0)::close)).isOne();
    assertThat(roundTrips(firing)).as("a run").isEqualTo(2);
    assertThat(roundTrips(firing)).as("a skipped firing").isOne();
  }

  @ParameterizedTest
  @EnumSource
  void aSkippedFiringWritesNothing(Kind kind) {
    Locker locker = locker(kind);
    JobGuard jobs = locker.jobs();
    jobs.run("done", Firing.at(TICK), lease -> {});
    locker.acquire("busy", LockOptions.defaults().withLease(Duration.ofHours(1)));
    locker.admin().pause("paused");
    // A transaction gets its number when it first writes or locks a row.
    String writes =
        "select pg_snapshot_xmax(pg_current_snapshot()) || '/' || last_value from $S.locks_tokens";
    String before = sql(writes);

    assertThat(
            Stream.of("done", "busy", "paused")
                .flatMap(job -> jobs.run(job, Firing.at(TICK), lease -> {}).skipReason().stream()))
        .containsExactly(SkipReason.ALREADY_RUN, SkipReason.BUSY, SkipReason.PAUSED);

    assertThat(sql(writes)).isEqualTo(before);
  }

  @Test
  void namesThatAreUsedOnceLeaveNothing() {
    Locker locker = locker(Kind.LEASES);
    List<Long> sizes = new ArrayList<>();
    long last = locker.withLock("first", Lease::token);
    Random names = new Random(17);

    for (int round = 0; round < 6; round++) {
      for (int i = 0; i < 500; i++) {
        long token = locker.withLock("order-" + names.nextLong(), Lease::token);
        assertThat(token).isGreaterThan(last);
        last = token;
      }
      assertThat(
              sql("select (select count(*) from $S.locks) + (select count(*) from $S.locks_runs)"))
          .isEqualTo("0");
      sql("vacuum $S.locks");
      sizes.add(Long.parseLong(sql("select pg_total_relation_size('$S.locks')")));
    }

    // Kept, the 3,000 rows would take over 600 kB.
    assertThat(sizes).allMatch(bytes -> bytes < 200_000);
    assertThat(locker.acquire("first").token()).isGreaterThan(last);
  }

  @Test
  void tenThousandLeasesStayAliveOnFewThreadsAndConnections() throws Exception {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    Locker locker = locker(Kind.LEASES);
    LockOptions options = LockOptions.defaults().withLease(Duration.ofSeconds(10));
    List<Lease> leases =
        together(
                10,
                thread ->
                    () ->
                        IntStream.range(0, 1000)
                            .mapToObj(i -> locker.acquire(thread + "-" + i, options))
                            .toList())
            .stream()
            .flatMap(List::stream)
            .toList();
    // Taking them at once needs more threads, as many as the machine's stalls call for.
    eventually()
        .until(
            () ->
                Thread.getAllStackTraces().keySet().stream()
                    .noneMatch(t -> !before.contains(t) && t.getName().equals("soloist-batch")));
    long end = System.nanoTime() + Duration.ofSeconds(30).toNanos();

    eventually()
        .pollInterval(Duration.ofSeconds(1))
        .until(
            () -> {
              assertThat(Thread.getAllStackTraces().keySet())
                  .filteredOn(
                      thread -> !before.contains(thread) && thread.getName().startsWith("soloist"))
                  .hasSizeBetween(1, 6);
              assertThat(
                      Integer.parseInt(
                          sql(
                              "select count(*) from pg_stat_activity where application_name = '$S'")))
                  .isBetween(1, 8);
              return System.nanoTime() - end > 0;
            });

    assertThat(leases.stream().filter(Lease::isHeld).count()).isEqualTo(10_000);
    assertThat(sql("select count(*) from $S.locks where expires_at > now()")).isEqualTo("10000");
  }
}
