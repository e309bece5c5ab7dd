package dev.soloist.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Firing;
import dev.soloist.JobGuard;
import dev.soloist.JobOptions;
import dev.soloist.JobRun;
import dev.soloist.Lease;
import dev.soloist.LockAdmin;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import io.micrometer.core.instrument.Clock;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class LockMetersTest extends Replicas {
  private static final LockOptions PAYMENT = LockOptions.defaults().withLabel("payment");
  private static final String LAST_SUCCESS =
      "soloist_job_last_success_timestamp_seconds{name=\"billing\"}";

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(
          PrometheusConfig.DEFAULT,
          new PrometheusRegistry(),
          new Clock() {
            @Override
            public long wallTime() {
              return clock.millis();
            }

            @Override
            public long monotonicTime() {
              return System.nanoTime();
            }
          });

  private Locker metered(Duration refresh, String... tags) {
    LockMeters meters = new LockMeters(registry, tags);
    Locker locker = closing(replica().listener(meters).build());
    closing(meters).watch(locker, refresh);
    return locker;
  }

  private Locker metered() {
    return metered(Duration.ofHours(1));
  }

  private void expect(String series, long value) {
    eventually(
        () ->
            assertThat(registry.scrape().lines())
                .filteredOn(line -> line.startsWith(series + " "))
                .map(line -> Double.parseDouble(line.substring(series.length())))
                .containsExactly((double) value));
  }

  private void bill(Locker locker) {
    locker.jobs().run("billing", Firing.at(clock.instant()), lease -> {});
  }

  private void failToBill(Locker locker) {
    locker
        .jobs()
        .begin("billing", Firing.at(clock.instant()), JobOptions.defaults())
        .finish(new Error());
  }

  @Test
  void runsOnTheIntendedMicrometer() {
    assertThat(MeterRegistry.class.getPackage().getImplementationVersion())
        .isEqualTo(System.getProperty("expected.micrometer.version"));
  }

  @Test
  void grantsRefusalsAndHoldsAreMeasuredByLabel() {
    Locker locker = metered();
    Lease lease = locker.acquire("payment-1", PAYMENT);
    locker.acquire("payment-2", PAYMENT);
    assertThat(locker.tryAcquire("payment-1", PAYMENT)).isEmpty();
    expect("soloist_held", 2);
    clock.advance(Duration.ofSeconds(7));
    lease.close();
    expect("soloist_held", 1);
    expect("soloist_acquired_total{kind=\"lock\",name=\"payment\"}", 2);
    expect("soloist_busy_total{kind=\"lock\",name=\"payment\"}", 1);
    expect("soloist_hold_seconds_sum{kind=\"lock\",name=\"payment\"}", 7);
    expect("soloist_wait_seconds_count{kind=\"lock\",name=\"payment\",result=\"acquired\"}", 2);
  }

  @Test
  void runThatIsSkippedFromInsideOrCutOffIsNoSuccess() {
    Locker locker = metered();
    JobGuard jobs = locker.jobs();
    jobs.run("billing", Firing.manual(), lease -> JobRun.current().orElseThrow().skip("no"));
    jobs.run("billing", Firing.manual(), lease -> JobRun.current().orElseThrow().cutOff());

    expect("soloist_job_runs_total{kind=\"job\",name=\"billing\",outcome=\"unfinished\"}", 1);
    expect("soloist_skipped_total{kind=\"job\",name=\"billing\",reason=\"busy\"}", 1);
    expect(LAST_SUCCESS, 0);
    assertThat(registry.scrape()).doesNotContain("outcome=\"succeeded\"");
    assertThat(registry.get("soloist.wait").timers()).extracting(Timer::count).containsExactly(2L);
  }

  @Test
  void aWaitIsTimed() throws InterruptedException {
    Locker locker = metered();
    other.acquire("a");
    Thread waiter =
        new Thread(() -> locker.tryAcquire("a", PAYMENT.withWait(Duration.ofSeconds(3))));
    waiter.start();
    eventually(() -> assertThat(calls).contains("acquire"));
    clock.jump(Duration.ofSeconds(3));
    waiter.join();
    expect("soloist_wait_seconds_sum{kind=\"lock\",name=\"payment\",result=\"busy\"}", 3);
  }

  @Test
  void firingsAreCountedByOutcomeAndReason() {
    Locker locker = metered();
    bill(locker);
    bill(locker);
    expect("soloist_skipped_total{kind=\"job\",name=\"billing\",reason=\"already_run\"}", 1);
    clock.advance(Duration.ofMinutes(1));
    failToBill(locker);
    locker.admin().pause("billing");
    bill(locker);
    expect("soloist_job_runs_total{kind=\"job\",name=\"billing\",outcome=\"succeeded\"}", 1);
    expect("soloist_job_runs_total{kind=\"job\",name=\"billing\",outcome=\"failed\"}", 1);
    expect("soloist_skipped_total{kind=\"job\",name=\"billing\",reason=\"paused\"}", 1);
    expect(LAST_SUCCESS, MIDNIGHT.getEpochSecond());
  }

  @Test
  void storeErrorsAreCountedByOperationAndALossOnce() {
    Locker locker = metered();
    Lease released = locker.acquire("a", PAYMENT);
    locker.acquire("b", PAYMENT);
    failing.addAll(List.of("acquire", "renew", "release"));
    assertThatThrownBy(() -> locker.acquire("c", PAYMENT)).isInstanceOf(LockStoreException.class);
    released.close();
    clock.jump(Duration.ofSeconds(10));
    for (String operation : List.of("acquire", "renew", "release")) {
      expect(
          "soloist_store_errors_total{kind=\"lock\",name=\"payment\",operation=\""
              + operation
              + "\"}",
          1);
    }
    clock.advance(Duration.ofMinutes(1));
    expect("soloist_lost_total{kind=\"lock\",name=\"payment\"}", 1);
    assertThat(registry.scrape()).doesNotContain("soloist_busy");
  }

  @Test
  void namesThatVaryMakeNoNewSeries() {
    Locker locker = metered();
    for (int i = 0; i < 1000; i++) {
      locker.acquire("order-" + i).close();
    }
    expect("soloist_hold_seconds_count{kind=\"lock\",name=\"unlabelled\"}", 1000);
    assertThat(registry.getMeters()).hasSize(4);
  }

  @Test
  void labelsAndJobNamesThatVaryAreCappedApart() {
    Locker locker = metered();
    for (int i = 0; i < Names.LIMIT + 20; i++) {
      locker.acquire("a", LockOptions.defaults().withLabel("label-" + i)).close();
    }
    for (int i = 0; i < Names.LIMIT + 30; i++) {
      locker.jobs().run("job-" + i, Firing.manual(), lease -> {});
    }
    eventually(
        () ->
            assertThat(registry.find("soloist.job.runs").tag("name", "other").counters())
                .singleElement()
                .matches(runs -> runs.count() == 30));
    assertThat(
            registry
                .get("soloist.acquired")
                .tags("kind", "lock", "name", "other")
                .counter()
                .count())
        .isEqualTo(20);
    assertThat(registry.get("soloist.acquired").counters()).hasSize(2 * (Names.LIMIT + 1));
    assertThat(registry.get("soloist.job.last.success.timestamp").gauges()).hasSize(Names.LIMIT);
  }

  @Test
  void aNewProcessKnowsOfAnEarlierSuccessWithoutRunningAnything() {
    bill(other);
    clock.advance(Duration.ofHours(5));
    metered();
    expect(LAST_SUCCESS, MIDNIGHT.getEpochSecond());
  }

  @Test
  void aRefreshReadsOnlyTenOfTheJobsThatHaveNotFiredAndEachInTurn() {
    for (int i = 0; i < 30; i++) {
      other.jobs().run("job-" + i, Firing.manual(), lease -> {});
    }
    LastSuccesses successes = new LastSuccesses(registry, Tags.empty());
    LockAdmin admin = closing(replica().build()).admin();
    successes.refresh(admin);
    clock.advance(Duration.ofHours(1));
    for (int i = 0; i < 30; i++) {
      other.jobs().run("job-" + i, Firing.manual(), lease -> {});
    }
    for (int read = 10; read <= 30; read += 10) {
      successes.refresh(admin);
      assertThat(registry.get("soloist.job.last.success.timestamp").gauges())
          .filteredOn(gauge -> gauge.value() == clock.millis() / 1000.0)
          .hasSize(read);
    }
  }

  @Test
  void aJobWithNoKnownSuccessShowsZero() {
    failToBill(other);
    metered();
    expect(LAST_SUCCESS, 0);
  }

  @Test
  void anotherReplicasSuccessArrivesAndOutlastsFailures() {
    failing.add("list");
    bill(other);
    metered(Duration.ofMillis(10));
    eventually(() -> assertThat(calls).contains("list"));
    failing.clear();
    expect(LAST_SUCCESS, MIDNIGHT.getEpochSecond());

    clock.advance(Duration.ofHours(1));
    bill(other);
    long second = clock.instant().getEpochSecond();
    expect(LAST_SUCCESS, second);

    clock.advance(Duration.ofHours(1));
    failToBill(other);
    awaitRefresh();
    failing.add("inspect");
    awaitRefresh();
    expect(LAST_SUCCESS, second);
    assertThat(calls).doesNotContain("list");
  }

  private void awaitRefresh() {
    calls.clear();
    eventually(() -> assertThat(Collections.frequency(calls, "inspect")).isGreaterThan(2));
  }

  @Test
  void tagsTellLockersApart() {
    metered(Duration.ofHours(1), "store", "one").acquire("a");
    metered(Duration.ofHours(1), "store", "two");
    expect("soloist_held{store=\"one\"}", 1);
    expect("soloist_held{store=\"two\"}", 0);
  }

  @Test
  void theManualsAlertRulesUseSeriesThatExist() throws Exception {
    bill(metered());
    List<String> used =
        Pattern.compile("soloist_[a-z_]+")
            .matcher(Files.readString(Path.of("../../docs/metrics.md")).split("```yaml", -1)[1])
            .results()
            .map(MatchResult::group)
            .toList();
    assertThat(used).isNotEmpty();
    eventually(
        () -> assertThat(used).allMatch(name -> registry.scrape().contains("\n" + name + "{")));
  }
}
