package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Clock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.scheduling.TaskScheduler;

class CancellingTest {
  @AutoClose final Cluster cluster = new Cluster();
  final Runs runs = new Runs();

  enum Kind {
    TRIGGER,
    RATE,
    DELAY;

    ScheduledFuture<?> schedule(TaskScheduler scheduler, Runnable task) {
      return switch (this) {
        case TRIGGER ->
            scheduler.schedule(
                task, context -> Instant.now().plusMillis(20).truncatedTo(ChronoUnit.MILLIS));
        case RATE -> scheduler.scheduleAtFixedRate(task, ofMillis(20));
        case DELAY -> scheduler.scheduleWithFixedDelay(task, ofMillis(20));
      };
    }
  }

  static Stream<Arguments> everyKindOnEveryScheduler() {
    return Stream.of(Kind.values())
        .flatMap(
            kind -> Stream.of(Threading.values()).map(threading -> Arguments.of(kind, threading)));
  }

  @ParameterizedTest
  @MethodSource("everyKindOnEveryScheduler")
  void cancellingEndsTheScheduleAndFreesItsName(Kind kind, Threading threading) {
    TaskScheduler delegate = threading.inOrder(Clock.systemUTC(), cluster.errors::add);
    TaskScheduler scheduler = cluster.replica().decorating(delegate).start().scheduler();
    ScheduledFuture<?> future = kind.schedule(scheduler, SingletonTask.named("job", runs));
    runs.awaitAtLeast(3);
    assertThat(future.isDone()).isFalse();

    assertThat(future.cancel(false)).isTrue();

    assertThat(future.isCancelled()).isTrue();
    assertThat(future.isDone()).isTrue();
    assertThatThrownBy(future::get).isInstanceOf(CancellationException.class);
    int before = runs.count();
    Runs yardstick = new Runs();
    assertThat(kind.schedule(scheduler, SingletonTask.named("other", yardstick)).isDone())
        .isFalse();
    yardstick.awaitAtLeast(10);
    // A run that was under way may still end.
    assertThat(runs.count()).isLessThanOrEqualTo(before + 1);
    assertThat(kind.schedule(scheduler, SingletonTask.named("job", runs)).isDone()).isFalse();
  }

  /** Several firings can be under way at once here, so their times count and not their number. */
  @ParameterizedTest
  @EnumSource(names = {"TRIGGER", "RATE"})
  void cancellingStopsEveryLaterFiringWhenEachHasAThreadOfItsOwn(Kind kind) {
    TaskScheduler scheduler = cluster.decorated(Threading.THREAD_PER_TASK).scheduler();
    ScheduledFuture<?> future = kind.schedule(scheduler, SingletonTask.named("job", runs));
    runs.awaitAtLeast(3);

    assertThat(future.cancel(false)).isTrue();

    Instant cancelled = Instant.now();
    assertThat(future.isCancelled()).isTrue();
    assertThatThrownBy(future::get).isInstanceOf(CancellationException.class);
    Runs yardstick = new Runs();
    assertThat(kind.schedule(scheduler, SingletonTask.named("other", yardstick)).isDone())
        .isFalse();
    yardstick.awaitAtLeast(10);
    assertThat(runs.firings()).noneMatch(cancelled::isBefore);
    assertThat(kind.schedule(scheduler, SingletonTask.named("job", runs)).isDone()).isFalse();
  }

  @Test
  void cancellingCountsEvenIfTheCurrentFiringEndsFirst() {
    ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(1);
    try {
      ScheduledFuture<?> ended = pool.schedule(() -> {}, 0, TimeUnit.SECONDS);
      eventually().until(ended::isDone);
      // Between the mark and the cancelling of the link, that link asks for its successor.
      ChainedFuture chain =
          new ChainedFuture(self -> self.advance(() -> pool.schedule(runs, 1, TimeUnit.DAYS)));
      chain.advance(() -> ended);

      assertThat(chain.cancel(false)).isTrue();

      assertThat(chain.isCancelled()).isTrue();
      assertThatThrownBy(chain::get).isInstanceOf(CancellationException.class);
      assertThat(pool.getQueue()).isEmpty();
    } finally {
      pool.shutdownNow();
    }
  }

  @ParameterizedTest
  @EnumSource
  void cancellingWithAnInterruptStopsTheRunAndReleasesItsLock(Kind kind) {
    try (Gate gate = new Gate()) {
      ScheduledFuture<?> future =
          kind.schedule(
              cluster.decorated(Threading.POOL).scheduler(), SingletonTask.named("job", gate));
      gate.awaitEntry();

      future.cancel(true);

      eventually()
          .until(() -> gate.interrupted && cluster.admin().inspect("job").holders().isEmpty());
    }
  }

  @ParameterizedTest
  @EnumSource
  void aCancelledOneShotClaimsNothing(Threading threading) {
    TaskScheduler scheduler = cluster.decorated(threading).scheduler();
    ScheduledFuture<?> future =
        scheduler.schedule(SingletonTask.named("job", runs), Instant.now().plus(ofHours(1)));

    assertThat(future.cancel(false)).isTrue();

    assertThat(future.isCancelled()).isTrue();
    assertThat(cluster.jobNames()).isEmpty();
  }

  @Test
  void aOneShotsFutureWaitsForTheRun() throws Exception {
    Runs slow = new Runs(ofMillis(100));

    cluster
        .decorated(Threading.POOL)
        .scheduler()
        .schedule(SingletonTask.named("job", slow), Instant.now())
        .get();

    assertThat(slow.count()).isOne();
  }
}
