package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Lease;
import dev.soloist.SkipReason;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.ScheduledFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;

/** Work that has no next firing to fall back on. */
@SuppressWarnings("FutureReturnValueIgnored")
class OneTimeTasksTest {
  @AutoClose final Cluster cluster = new Cluster();
  final Runs runs = new Runs(ofMillis(20));
  final SingletonTask task = SingletonTask.named("job", runs);
  final Instant past = Instant.now().minusSeconds(10).truncatedTo(ChronoUnit.SECONDS);

  @Test
  void aTaskWaitsForTheLockWithoutHoldingAThreadAndItsFutureWaitsWithIt() throws Exception {
    Cluster.Replica replica = cluster.decorated(Threading.POOL);
    ScheduledFuture<?> future;
    try (Lease busy = replica.locker.acquire("job")) {
      future = replica.scheduler().schedule(task, past);
      eventually().until(() -> cluster.skips(SkipReason.BUSY) > 0);
      replica.scheduler().schedule(SingletonTask.everyReplica(() -> {}), Instant.now()).get();
      assertThat(future.isDone()).isFalse();
    }

    future.get();
    assertThat(runs.firings()).containsExactly(past);
  }

  @ParameterizedTest
  @EnumSource
  void twentyTasksOfOneNameRunOnceEachOnTwoReplicas(Threading threading) {
    List<Instant> times = IntStream.range(0, 20).mapToObj(past::plusMillis).toList();
    List<Cluster.Replica> replicas =
        List.of(cluster.decorated(threading), cluster.decorated(threading));
    try (Lease busy = replicas.get(0).locker.acquire("job")) {
      replicas.forEach(replica -> times.forEach(time -> replica.scheduler().schedule(task, time)));
      eventually().until(() -> cluster.skips(SkipReason.BUSY) >= 2);
    }

    runs.awaitAtLeast(20);
    assertThat(runs.firings()).isEqualTo(times);
  }

  record WarmUp(Runs runs) {
    @Scheduled(initialDelay = 0)
    @SingletonJob(name = "job")
    void run() {
      runs.run();
    }
  }

  @Test
  void aMethodWithOnlyAnInitialDelayWaitsForTheLock() {
    try (Lease busy = cluster.replica().locker.acquire("job")) {
      cluster.annotated(new WarmUp(runs));
      eventually().until(() -> cluster.skips(SkipReason.BUSY) > 0);
    }

    runs.awaitAtLeast(1);
  }

  @Test
  void aTaskOutlastsAnOutageOfTheStoreAndAPause() {
    Cluster.Replica replica = cluster.decorated(Threading.POOL);
    cluster.admin().pause("job");
    replica.cutOff(true);

    replica.scheduler().schedule(task, past);
    eventually().until(() -> !cluster.errors.isEmpty());
    replica.cutOff(false);
    eventually().until(() -> cluster.skips(SkipReason.PAUSED) > 0);
    cluster.admin().resume("job");

    assertThat(runs.awaitAtLeast(1)).hasSize(1);
  }

  @Test
  void cancellingAWaitingTaskLetsTheNextOneRun() {
    Cluster.Replica replica = cluster.decorated(Threading.POOL);
    TaskScheduler scheduler = replica.scheduler();
    try (Lease busy = replica.locker.acquire("job")) {
      ScheduledFuture<?> first = scheduler.schedule(task, past);
      scheduler.schedule(task, past.plusSeconds(1));
      eventually().until(() -> cluster.skips(SkipReason.BUSY) > 0);

      assertThat(first.cancel(false)).isTrue();
    }

    runs.awaitAtLeast(1);
    assertThat(runs.firings()).doesNotHaveDuplicates().endsWith(past.plusSeconds(1));
  }
}
