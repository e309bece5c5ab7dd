package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.LockStoreException;
import dev.soloist.Outcome;
import dev.soloist.SkipReason;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.time.Clock;
import java.time.Instant;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.config.ScheduledTaskHolder;
import reactor.core.publisher.Mono;

@SuppressWarnings("FutureReturnValueIgnored")
class FailuresTest {
  @AutoClose final Cluster cluster = new Cluster();
  final Runs runs = new Runs();
  final IllegalStateException failure = new IllegalStateException("no paper");

  record Frequent(Runnable body) {
    @Scheduled(fixedRate = 50)
    @SingletonJob(name = "job")
    void run() {
      body.run();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aJobsExceptionReachesTheErrorHandlerAndTheScheduleGoesOn(Threading threading) {
    cluster.decorated(threading, new Frequent(this::fail));

    eventually().until(() -> cluster.errors.size() >= 3);
    assertThat(cluster.errors).containsOnly(failure);
    eventually().until(() -> cluster.outcome("job").equals(Optional.of(Outcome.FAILED)));
  }

  @ParameterizedTest
  @EnumSource
  void nothingRunsWhileTheStoreIsDownAndTheScheduleResumes(Threading threading) {
    Cluster.Replica replica =
        cluster.replica().decorating(threading.scheduler(Clock.systemUTC(), cluster.errors::add));
    replica.cutOff(true);
    replica.start(new Frequent(runs));

    eventually().until(() -> cluster.errors.size() >= 3);
    assertThat(cluster.errors).allMatch(LockStoreException.class::isInstance);
    assertThat(runs.count()).isZero();

    replica.cutOff(false);
    runs.awaitAtLeast(2);
  }

  record Observed(Runnable body) {
    @Scheduled(fixedDelayString = "1d")
    @SingletonJob(name = "plain")
    void plain() {
      body.run();
    }

    @Scheduled(fixedDelayString = "1d")
    @SingletonJob(name = "reactive")
    Mono<Void> reactive() {
      return Mono.fromRunnable(body);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void observationsSeeEachRunAndNoSkip(boolean succeeds) {
    Queue<Observation.Context> stopped = new ConcurrentLinkedQueue<>();
    ObservationRegistry registry = ObservationRegistry.create();
    registry
        .observationConfig()
        .observationHandler(
            new ObservationHandler<>() {
              @Override
              public boolean supportsContext(Observation.Context context) {
                return true;
              }

              @Override
              public void onStop(Observation.Context context) {
                stopped.add(context);
              }
            });
    SchedulingConfigurer observing = registrar -> registrar.setObservationRegistry(registry);
    Observed bean = new Observed(succeeds ? runs : this::fail);

    cluster.annotated(observing, bean);
    eventually().until(() -> stopped.size() == 2);
    cluster.annotated(observing, bean);
    eventually()
        .until(() -> cluster.skips(SkipReason.NOT_DUE) + cluster.skips(SkipReason.BUSY) == 2);

    assertThat(stopped)
        .extracting(context -> context.getLowCardinalityKeyValue("code.function").getValue())
        .containsExactlyInAnyOrder("plain", "reactive");
    assertThat(stopped)
        .extracting(context -> context.getLowCardinalityKeyValue("outcome").getValue())
        .containsOnly(succeeds ? "SUCCESS" : "ERROR");
    eventually()
        .until(
            () ->
                cluster
                    .outcome("reactive")
                    .equals(Optional.of(succeeds ? Outcome.SUCCEEDED : Outcome.FAILED)));
  }

  @Test
  void springsOwnRecordOfTheTaskShowsItsOutcomeAndItsNextRun() {
    Cluster.Replica replica = cluster.annotated(new Daily(this::fail));
    ScheduledTask task =
        replica.context.getBean(ScheduledTaskHolder.class).getScheduledTasks().iterator().next();

    eventually().until(() -> task.nextExecution() != null);
    assertThat(task.getTask().getLastExecutionOutcome().throwable()).isSameAs(failure);
    assertThat(task.nextExecution()).isAfter(Instant.now().plus(ofHours(23)));
  }

  record Daily(Runnable body) {
    @Scheduled(fixedDelayString = "1d")
    @SingletonJob
    void run() {
      body.run();
    }
  }

  private void fail() {
    throw failure;
  }
}
