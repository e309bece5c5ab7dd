package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.JobOptions;
import dev.soloist.Lease;
import dev.soloist.ManualClock;
import dev.soloist.SkipReason;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;

@SuppressWarnings("FutureReturnValueIgnored")
class RerunTest {
  final ManualClock clock = new ManualClock(Instant.now());
  final Cluster cluster = new Cluster(clock);
  final Gate gate = new Gate();
  final Runs runs = new Runs();

  @AfterEach
  void endTheJobsAndThenTheReplicas() {
    gate.open();
    cluster.close();
  }

  /** Fires at start-up, and then not for decades. */
  record Repeatable(Runnable body) {
    @Scheduled(fixedRateString = "36500d")
    @SingletonJob(name = "job", maxAttempts = "2")
    void run() {
      body.run();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aStandByRepeatsACrashedFiringOnItsScheduler(Threading threading) throws Exception {
    Cluster.Replica crashing = cluster.decorated(threading, new Repeatable(gate));
    Lease first = gate.awaitEntry();
    Cluster.Replica standBy = cluster.decorated(threading, new Repeatable(runs));
    eventually().until(() -> cluster.skips(SkipReason.ALREADY_RUN) == 1);
    // Standing by takes up no scheduler thread.
    standBy.scheduler().schedule(SingletonTask.everyReplica(() -> {}), Instant.now()).get();

    crashing.cutOff(true);
    clock.advance(ofSeconds(32));

    Runs.Run rerun = runs.awaitAtLeast(1).get(0);
    Lease second = rerun.lease().orElseThrow();
    assertThat(second.firing()).isEqualTo(first.firing());
    assertThat(second.attempt()).isEqualTo(2);
    assertThat(second.token()).isGreaterThan(first.token());
    assertThat(rerun.thread().getName()).contains("Scheduler-");
  }

  @Test
  void aCancelledTaskIsNotRepeated() throws Exception {
    Cluster.Replica crashing = cluster.decorated(Threading.POOL, new Repeatable(gate));
    gate.awaitEntry();
    TaskScheduler standBy = cluster.decorated(Threading.POOL).scheduler();
    ScheduledFuture<?> future =
        standBy.scheduleAtFixedRate(
            SingletonTask.named("job", runs).withOptions(JobOptions.defaults().withMaxAttempts(2)),
            ofDays(36_500));
    eventually().until(() -> cluster.skips(SkipReason.ALREADY_RUN) == 1);

    future.cancel(false);
    crashing.cutOff(true);
    clock.advance(ofSeconds(32));

    // The pool has one thread, so the rerun's turn has come before this task's.
    standBy.schedule(SingletonTask.everyReplica(() -> {}), Instant.now()).get();
    assertThat(runs.count()).isZero();
  }
}
