package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.JobOptions;
import dev.soloist.Lease;
import dev.soloist.Outcome;
import dev.soloist.jobs.CatchUp;
import dev.soloist.jobs.HistoryEntry;
import java.time.Clock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import reactor.core.publisher.Mono;

/** Retries, and the history that they and one-time tasks leave. */
@SuppressWarnings("FutureReturnValueIgnored")
class RetriesTest {
  private static final JobOptions TWO_RETRIES =
      JobOptions.defaults().withRetries(2).withRetryBackoff(ofMillis(20));

  @AutoClose final Cluster cluster = new Cluster();
  final Warnings warnings = Warnings.ALL;
  final Runs runs = new Runs();
  final IllegalStateException failure = new IllegalStateException("no paper");

  record Printing(Runnable body) {
    @Scheduled(fixedRateString = "36500d", scheduler = "${scheduler:}")
    @SingletonJob(
        name = "job",
        retries = "2",
        retryBackoff = "20ms",
        historyMessages = "${messages:}")
    void run() {
      body.run();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFiringThatThrewIsRetriedAndEachFailureReachesTheErrorHandler(Threading threading) {
    cluster.decorated(threading, new Printing(this::failTwice));

    assertThirdAttemptSucceeds();
    assertThat(runs.firings()).containsOnly(Instant.EPOCH);
    eventually().until(() -> cluster.errors.size() == 2);
    assertThat(cluster.errors).containsOnly(failure);
    assertThat(attempts().get(1).exceptionMessage()).hasValue("no paper");
  }

  @Test
  void aRetryRunsOnTheSchedulerThatTheMethodNames() {
    cluster
        .replica()
        .bean("taskScheduler", new ThreadPoolTaskScheduler())
        .bean("reports", Threading.POOL.scheduler(Clock.systemUTC(), cluster.errors::add))
        .properties(Map.of("scheduler", "reports", "messages", "false"))
        .configuration(Cluster.SingletonScheduling.class)
        .start(new Printing(this::failTwice));

    assertThirdAttemptSucceeds();
    assertThat(runs.all()).allMatch(run -> run.thread().getName().startsWith("reports"));
    assertThat(attempts()).allMatch(attempt -> attempt.exceptionMessage().isEmpty());
  }

  @Test
  void aRetryOutlivesItsReplica() {
    try (Gate gate = new Gate()) {
      // The retry cannot start here: this task takes the pool's one thread before it is due.
      Cluster.Replica first = cluster.replica(ofMillis(1));
      ThreadPoolTaskScheduler pool = new ThreadPoolTaskScheduler();
      pool.setErrorHandler(cluster.errors::add);
      pool.setWaitForTasksToCompleteOnShutdown(true);
      Runnable body =
          () -> {
            first.scheduler().schedule(SingletonTask.named("other", gate), Instant.now());
            failTwice();
          };
      first.decorating(pool).start(new Printing(body));
      gate.awaitEntry();
      eventually()
          .until(
              () ->
                  cluster.admin().registered("job").stream()
                      .anyMatch(job -> job.pendingRetries() == 1));
      first.close();
    }
    assertThat(runs.count()).isOne();

    cluster.annotated(new Printing(this::failTwice));

    assertThirdAttemptSucceeds();
  }

  record Reactive(Runnable body) {
    @Scheduled(fixedRateString = "36500d")
    @SingletonJob(name = "job", retries = "2", retryBackoff = "20ms")
    Mono<Void> run() {
      return Mono.fromRunnable(body);
    }
  }

  @Test
  void aMonoThatFailedIsRetried() {
    cluster.annotated(new Reactive(this::failTwice));

    assertThirdAttemptSucceeds();
  }

  @ParameterizedTest
  @EnumSource
  void aFixedDelayIsRetriedAndTakesTheDefaultsThatFitIt(Threading threading) {
    cluster
        .decorated(threading, new Defaults(TWO_RETRIES.withCatchUp(CatchUp.ALL)))
        .scheduler()
        .scheduleWithFixedDelay(SingletonTask.named("job", this::failTwice), ofDays(1));

    assertThirdAttemptSucceeds();
  }

  @ParameterizedTest
  @EnumSource
  void theLastFiringOfATriggerIsRetried(Threading threading) {
    Instant only = Instant.now().truncatedTo(ChronoUnit.MILLIS);

    cluster
        .decorated(threading)
        .scheduler()
        .schedule(
            SingletonTask.named("job", this::failTwice).withOptions(TWO_RETRIES),
            context -> context.lastScheduledExecution() == null ? only : null);

    assertThirdAttemptSucceeds();
    assertThat(runs.firings()).containsOnly(only);
  }

  @Test
  void aOneTimeTaskWritesHistoryAndTakesNoDefaultThatNeedsASchedule() {
    cluster
        .decorated(
            Threading.POOL, new Defaults(TWO_RETRIES.withCatchUp(CatchUp.ALL).withSpread(true)))
        .scheduler()
        .schedule(SingletonTask.named("job", this::failTwice), Instant.now());

    eventually().until(() -> outcomes().equals(List.of(Outcome.FAILED)));
    assertThat(cluster.admin().registered("job").orElseThrow().pendingRetries()).isZero();
  }

  record AlsoAtStartUp(Runs runs) {
    @Scheduled(initialDelay = 0)
    @Scheduled(fixedDelayString = "1d", initialDelayString = "1d")
    @SingletonJob(name = "also at start-up", retries = "2")
    void run() {
      runs.run();
    }
  }

  @Test
  void aMethodThatAlsoRunsOnceIsWarnedThatThisRunHasNoRetries() {
    cluster.annotated(new AlsoAtStartUp(runs));

    runs.awaitAtLeast(1);
    assertThat(warnings.about("also at start-up"))
        .singleElement()
        .asString()
        .contains("cannot have retries");
  }

  private void failTwice() {
    runs.run();
    if (runs.count() <= 2) {
      throw failure;
    }
  }

  private void assertThirdAttemptSucceeds() {
    eventually()
        .untilAsserted(
            () ->
                assertThat(outcomes())
                    .containsExactly(Outcome.SUCCEEDED, Outcome.FAILED, Outcome.FAILED));
    assertThat(runs.all().stream().map(Runs.Run::lease).flatMap(Optional::stream))
        .extracting(Lease::attempt)
        .containsExactly(1, 2, 3);
  }

  private List<Outcome> outcomes() {
    return attempts().stream().map(HistoryEntry.Attempt::outcome).toList();
  }

  private List<HistoryEntry.Attempt> attempts() {
    return cluster.admin().history("job").map(HistoryEntry.Attempt.class::cast).toList();
  }
}
