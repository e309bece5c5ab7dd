package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.JobOptions;
import dev.soloist.ManualClock;
import dev.soloist.Outcome;
import dev.soloist.Overlap;
import dev.soloist.SkipReason;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.scheduling.support.PeriodicTrigger;

@SuppressWarnings("FutureReturnValueIgnored")
class SchedulesTest {
  @AutoClose final Cluster cluster = new Cluster();
  final Warnings warnings = Warnings.ALL;
  final Runs runs = new Runs();
  final SingletonTask task = SingletonTask.named("job", runs);
  final Instant past = Instant.now().minusSeconds(10).truncatedTo(ChronoUnit.SECONDS);

  @Test
  void aLateOrRejectedHandOffDoesNotShiftTheFirings() {
    List<Instant> ticks =
        List.of(past, past.plusSeconds(1), past.plusSeconds(2), past.plusSeconds(3));
    Queue<Instant> left = new ConcurrentLinkedQueue<>(ticks);
    Queue<Runnable> handedOff = new ConcurrentLinkedQueue<>();
    AtomicInteger handOffs = new AtomicInteger();
    SimpleAsyncTaskScheduler scheduler = new SimpleAsyncTaskScheduler();
    scheduler.setTargetTaskExecutor(
        run -> {
          if (handOffs.incrementAndGet() == 2) {
            throw new RejectedExecutionException("full");
          }
          handedOff.add(run);
        });
    cluster
        .replica()
        .decorating(scheduler)
        .start()
        .scheduler()
        .schedule(task, context -> left.poll());

    eventually().until(() -> handedOff.size() == 3);
    handedOff.forEach(Runnable::run);

    assertThat(runs.firings()).containsExactly(ticks.get(0), ticks.get(2), ticks.get(3));
  }

  @ParameterizedTest
  @EnumSource
  void aTriggerSeesItsOwnHistoryAndCanEnd(Threading threading) {
    Trigger three =
        context -> {
          Instant last = context.lastScheduledExecution();
          return last == null
              ? past
              : last.isBefore(past.plusSeconds(2)) ? last.plusSeconds(1) : null;
        };
    SingletonTask overlapping = task.withOptions(JobOptions.defaults().withOverlap(Overlap.ALLOW));

    ScheduledFuture<?> future =
        cluster.decorated(threading).scheduler().schedule(overlapping, three);

    eventually()
        .until(() -> future.isDone() && runs.count() + cluster.skips(SkipReason.ALREADY_RUN) == 3);
    assertThat(runs.firings()).contains(past.plusSeconds(2));
    assertThat(future.isCancelled()).isFalse();
  }

  @Test
  void aTriggerThatNeverFiresGivesNoFuture() {
    assertThat(
            (Object) cluster.decorated(Threading.POOL).scheduler().schedule(task, context -> null))
        .isNull();
  }

  @Test
  void aPeriodicTriggerFiresOnTicksThatReplicasShare() {
    PeriodicTrigger trigger = new PeriodicTrigger(ofMillis(100));
    trigger.setFixedRate(true);
    cluster.decorated(Threading.POOL).scheduler().schedule(task, trigger);
    cluster.decorated(Threading.POOL).scheduler().schedule(task, trigger);

    runs.awaitAtLeast(5);
    assertThat(runs.firings())
        .doesNotHaveDuplicates()
        .allMatch(tick -> tick.toEpochMilli() % 100 == 0);
  }

  @ParameterizedTest
  @EnumSource
  void aFixedRateRunsItsCurrentTickAtStartUpOnlyIfNobodyHas(Threading threading) {
    Duration century = ofDays(36_500);
    cluster.decorated(threading).scheduler().scheduleAtFixedRate(task, century);
    cluster.decorated(threading).scheduler().scheduleAtFixedRate(task, century);

    eventually().until(() -> runs.count() + cluster.skips(SkipReason.ALREADY_RUN) == 2);
    assertThat(runs.firings()).containsExactly(Instant.EPOCH);
  }

  @Test
  void aFixedRateCatchesUpOnOneMinuteAfterAJumpOfTheClock() {
    Instant start = Instant.parse("2020-01-01T00:00:00Z");
    ManualClock clock = new ManualClock(start);
    Runnable job =
        () -> {
          if (runs.count() == 0) {
            clock.advance(ofHours(1));
          }
          runs.run();
        };
    TaskScheduler scheduler =
        cluster
            .replica()
            .decorating(Threading.POOL.scheduler(clock, cluster.errors::add))
            .start()
            .scheduler();

    scheduler.scheduleAtFixedRate(SingletonTask.named("job", job), ofSeconds(30));

    runs.awaitAtLeast(4);
    assertThat(runs.firings())
        .startsWith(
            start, start.plusSeconds(3540), start.plusSeconds(3570), start.plusSeconds(3600));
  }

  @Test
  void aOneShotWithAWindowRunsOnceForDifferentStartTimes() {
    cluster.decorated(Threading.POOL).scheduler().schedule(task.onceWithin(ofHours(1)), past);
    cluster
        .decorated(Threading.POOL)
        .scheduler()
        .schedule(task.onceWithin(ofHours(1)), past.plusSeconds(1));

    eventually()
        .until(
            () ->
                runs.count() + cluster.skips(SkipReason.NOT_DUE) + cluster.skips(SkipReason.BUSY)
                    == 2);
    assertThat(runs.count()).isOne();
  }

  @Test
  void aFixedRateWaitsForItsStartTime() {
    ScheduledFuture<?> future =
        cluster
            .decorated(Threading.POOL)
            .scheduler()
            .scheduleAtFixedRate(task, Instant.now().plus(ofHours(1)), ofMillis(10));

    assertThat(future.getDelay(TimeUnit.MINUTES)).isBetween(55L, 60L);
  }

  @ParameterizedTest
  @EnumSource
  void aRestartedReplicaWaitsOnlyForTheRestOfAFixedDelay(Threading threading) {
    ManualClock clock = new ManualClock(Instant.now());
    try (Cluster timed = new Cluster(clock)) {
      timed.decorated(threading).scheduler().scheduleWithFixedDelay(task, ofHours(24));
      eventually().until(() -> timed.outcome("job").equals(Optional.of(Outcome.SUCCEEDED)));
      clock.advance(ofHours(23));

      ScheduledFuture<?> future =
          timed.decorated(threading).scheduler().scheduleWithFixedDelay(task, ofHours(24));

      eventually()
          .untilAsserted(() -> assertThat(future.getDelay(TimeUnit.MINUTES)).isBetween(55L, 60L));
      assertThat(runs.count()).isOne();
      assertThat(future.isDone()).isFalse();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aOneShotRunsOnceForItsStartTime(Threading threading) {
    cluster.decorated(threading).scheduler().schedule(task, past);
    cluster.decorated(threading).scheduler().schedule(task, past);

    eventually().until(() -> runs.count() + cluster.skips(SkipReason.ALREADY_RUN) == 2);
    assertThat(runs.firings()).containsExactly(past);
  }

  record WarmUp(Runs runs) {
    @Scheduled(initialDelay = 10)
    @SingletonJob(name = "job")
    void run() {
      runs.run();
    }
  }

  @Test
  void aMethodWithOnlyAnInitialDelayRunsOncePerDeploy() {
    ManualClock clock = new ManualClock(Instant.now());
    try (Cluster timed = new Cluster(clock)) {
      timed.annotated(new WarmUp(runs));
      eventually().until(() -> timed.outcome("job").equals(Optional.of(Outcome.SUCCEEDED)));

      clock.advance(ofMinutes(4));
      timed.annotated(new WarmUp(runs));
      eventually().until(() -> timed.skips(SkipReason.NOT_DUE) == 1);
      assertThat(runs.count()).isOne();

      clock.advance(ofMinutes(2));
      timed.annotated(new WarmUp(runs));
      runs.awaitAtLeast(2);
    }
  }

  record Midnight() {
    @Scheduled(cron = "@midnight")
    @SingletonJob(name = "host's midnight")
    void local() {}

    @Scheduled(cron = "@midnight", zone = "Asia/Tokyo")
    @SingletonJob(name = "zoned midnight")
    void zoned() {}
  }

  @Test
  void aCronThatFollowsTheSchedulersTimeZoneIsWarnedOf() {
    cluster
        .replica()
        .bean(
            "taskScheduler",
            Threading.POOL.scheduler(Clock.system(ZoneId.of("Asia/Tokyo")), cluster.errors::add))
        .configuration(Cluster.SingletonScheduling.class)
        .start(new Midnight());

    assertThat(warnings.about("host's midnight"))
        .singleElement()
        .asString()
        .contains("Asia/Tokyo", "Set the cron's zone");
    assertThat(warnings.about("zoned midnight")).isEmpty();
  }

  @Test
  void aTriggerThatReadsTheLocalClockIsWarnedOf() {
    cluster
        .decorated(Threading.POOL)
        .scheduler()
        .schedule(
            SingletonTask.named("drifting", runs),
            context -> past.plus(ofHours(1)).plusNanos(1234));

    assertThat(warnings.about("drifting")).singleElement().asString().contains("local clock");
  }
}
