package dev.soloist.quartz;

import static java.time.temporal.ChronoUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.quartz.SimpleScheduleBuilder.simpleSchedule;

import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.Outcome;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.quartz.JobDataMap;
import org.quartz.JobDetail;
import org.quartz.JobKey;
import org.quartz.SchedulerException;
import org.quartz.Trigger;
import org.quartz.TriggerKey;

/** Work that a veto would use up: one-shot triggers, and calls of {@code triggerJob}. */
class OneOffWorkTest extends ClusterFixture {
  private static final JobKey KEY = JobKey.jobKey(JOB);

  private final AtomicInteger inside = new AtomicInteger();
  private volatile boolean overlapped;

  @BeforeEach
  void takeLongerThanTheTriggersAreApart() {
    body =
        context -> {
          if (inside.incrementAndGet() > 1) {
            overlapped = true;
          }
          Thread.sleep(150);
          inside.decrementAndGet();
        };
  }

  private static JobDetail durable() {
    return job().getJobBuilder().storeDurably().build();
  }

  private Replica started(String... settings) throws SchedulerException {
    Replica replica = replica(settings);
    replica.scheduler.addJob(durable(), true);
    replica.scheduler.start();
    return replica;
  }

  private static Trigger order(int number, Instant time) {
    return from(time).forJob(KEY).usingJobData("order", "" + number).build();
  }

  private List<Integer> orders() {
    return runs.stream()
        .map(run -> run.context().getMergedJobDataMap().getIntValue("order"))
        .toList();
  }

  private void awaitNoTriggers() {
    for (Replica replica : replicas) {
      await(
          () ->
              replica.scheduler.isShutdown() || replica.scheduler.getTriggersOfJob(KEY).isEmpty());
    }
  }

  private void eachOrderRunsOnce(int count) {
    awaitNoTriggers();
    assertThat(orders())
        .containsExactlyInAnyOrderElementsOf(IntStream.range(0, count).boxed().toList());
    assertThat(runs).allMatch(run -> run.lease() != null);
    assertThat(overlapped).isFalse();
  }

  @ParameterizedTest
  @CsvSource({"memory, 100", "memory, 0", "jdbc, 100", "clustered, 100", "clustered, 0"})
  void oneShotsWithTheirOwnDataAllRunInTurn(String jobStore, int millisApart) throws Exception {
    String[] settings =
        jobStore.equals("memory") ? new String[0] : jdbcJobStore(jobStore.equals("clustered"));
    started(settings);
    if (!jobStore.equals("jdbc")) {
      started(settings);
    }

    Instant start = now();
    for (int i = 0; i < 20; i++) {
      Trigger trigger = order(i, start.plusMillis((long) i * millisApart));
      replicas.get(i % replicas.size()).scheduler.scheduleJob(trigger);
    }

    eachOrderRunsOnce(20);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 50})
  void oneShotsThatEveryReplicaHasRunOnceEach(int millisApart) throws Exception {
    started();
    started();

    Instant start = now();
    for (int i = 0; i < 8; i++) {
      for (Replica replica : replicas) {
        replica.scheduler.scheduleJob(order(i, start.plusMillis((long) i * millisApart)));
      }
    }

    eachOrderRunsOnce(8);
  }

  @Test
  void overdueOneShotsRunInAnyOrderButNotAgainAfterARestart() throws Exception {
    Instant start = now().minus(3, DAYS);
    Replica first = started();
    for (int i = 2; i >= 0; i--) {
      first.scheduler.scheduleJob(order(i, start.plusSeconds(i)));
      awaitNoTriggers();
    }
    first.locker.admin().locks().toList().forEach(lock -> store.evict(lock.name()));

    Replica restarted = started();
    for (int i = 0; i < 3; i++) {
      restarted.scheduler.scheduleJob(order(i, start.plusSeconds(i)));
    }

    eachOrderRunsOnce(3);
  }

  @Test
  void oneShotThatAReplicaOfTheFirstReleaseRanIsNotRunAgain() throws Exception {
    Replica replica = started();
    Instant time = now();
    replica.locker.jobs().run(JOB, Firing.at(time, "once"), lease -> {});

    replica.scheduler.scheduleJob(order(0, time));

    awaitNoTriggers();
    assertThat(runs).isEmpty();
  }

  @Test
  void triggersWithAnIntervalAndNoRepeatAreOneShotsToo() throws Exception {
    Replica replica = started();
    for (int i = 0; i < 3; i++) {
      replica.scheduler.scheduleJob(
          from(now())
              .forJob(KEY)
              .usingJobData("order", "" + i)
              .withSchedule(simpleSchedule().withIntervalInHours(24))
              .build());
    }

    eachOrderRunsOnce(3);
  }

  record Invoice(int number) {}

  @Test
  void objectsInTheDataTellOneShotsApartUnlessTheyOnlyShowTheirAddress() throws Exception {
    started();
    started();
    Instant time = now();
    for (Replica replica : replicas) {
      for (int i = 0; i < 2; i++) {
        JobDataMap data = new JobDataMap(Map.of("invoice", new Invoice(i), "bean", new Object()));
        replica.scheduler.scheduleJob(from(time).forJob(KEY).usingJobData(data).build());
      }
    }

    awaitNoTriggers();
    assertThat(runs)
        .extracting(run -> run.context().getMergedJobDataMap().get("invoice"))
        .containsExactlyInAnyOrder(new Invoice(0), new Invoice(1));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void callsOfTriggerJobAllRunInTurn(boolean clustered) throws Exception {
    Replica replica = started(clustered ? jdbcJobStore(true) : new String[0]);

    for (int i = 0; i < 8; i++) {
      replica.scheduler.triggerJob(KEY, new JobDataMap(Map.of("order", "" + i)));
    }

    eachOrderRunsOnce(8);
  }

  @ParameterizedTest
  @ValueSource(strings = {"store down", "paused"})
  void workWaitsUntilItCanRun(String obstacle) throws Exception {
    Replica replica = started();
    replica.storeDown = obstacle.equals("store down");
    store.setPaused(JOB, obstacle.equals("paused"));
    replica.scheduler.scheduleJob(order(0, now()));
    replica.scheduler.triggerJob(KEY, new JobDataMap(Map.of("order", "1")));
    replica.awaitVetoes(2);
    assertThat(runs).isEmpty();

    replica.storeDown = false;
    store.setPaused(JOB, false);

    eachOrderRunsOnce(2);
  }

  @Test
  void workThatMeetsAClosedLockerRunsAfterTheRestart() throws Exception {
    String[] settings = jdbcJobStore(false);
    Replica leaving = started(settings);
    leaving.locker.close();
    leaving.scheduler.scheduleJob(order(0, now()));
    leaving.awaitVetoes(1);
    leaving.scheduler.shutdown(false);

    started(settings);

    eachOrderRunsOnce(1);
  }

  @Test
  void workThatWaitsOnAWorkerSurvivesAShutdownThatDoesNotWait() throws Exception {
    String[] settings = jdbcJobStore(false);
    AtomicBoolean asked = new AtomicBoolean();
    Replica leaving = unguarded(settings);
    SingletonJobListener.builder(leaving.locker)
        .customizer(
            (name, options) -> {
              asked.set(Thread.currentThread().getName().contains("Worker") || asked.get());
              return options;
            })
        .register(leaving.scheduler);
    try (Lease busy = leaving.locker.acquire(JOB)) {
      leaving.start(durable(), order(0, now()));
      await(asked::get);
      leaving.scheduler.shutdown(false);
    }

    started(settings);

    eachOrderRunsOnce(1);
  }

  @Test
  void waitingWorkKeepsItsTriggerKeySoItCanBeCancelled() throws Exception {
    Replica replica = started();
    store.setPaused(JOB, true);
    replica.scheduler.scheduleJob(order(0, now()).getTriggerBuilder().withIdentity("a").build());
    replica.awaitVetoes(2);

    assertThat(replica.scheduler.unscheduleJob(TriggerKey.triggerKey("a"))).isTrue();

    awaitNoTriggers();
  }

  @Test
  void triggerThatIsCopiedFromOneThatWaitedIsNewWork() throws Exception {
    Replica replica = started();
    store.setPaused(JOB, true);
    replica.scheduler.scheduleJob(order(0, now()));
    replica.awaitVetoes(1);
    store.setPaused(JOB, false);
    awaitNoTriggers();
    assertThat(runs).hasSize(1);

    Instant later = now();
    Trigger waited = runs.get(0).context().getTrigger();
    replica.scheduler.scheduleJob(waited.getTriggerBuilder().startAt(Date.from(later)).build());

    awaitNoTriggers();
    assertThat(firings()).hasSize(2).endsWith(later);
  }

  @Test
  void waitingWorkLeavesWorkersToOtherJobs() throws Exception {
    Replica replica = started("threadPool.threadCount", "1");
    try (Lease busy = replica.locker.acquire(JOB)) {
      replica.scheduler.scheduleJob(order(0, now()));
      replica.awaitVetoes(1);
      replica.start(job().getJobBuilder().withIdentity("other").build(), once(now()));

      awaitRuns(1);
      assertThat(runs.get(0).lease().name()).isEqualTo("other");
    }
    awaitOutcome(Outcome.SUCCEEDED);
  }

  @Test
  void workThatOnlyMemoryHoldsIsNamedAtShutdown() throws Exception {
    Replica replica = started();
    store.setPaused(JOB, true);
    replica.scheduler.scheduleJob(order(0, now()).getTriggerBuilder().withIdentity("kept").build());
    replica.awaitVetoes(1);

    replica.scheduler.shutdown(true);

    assertThat(log)
        .anyMatch(line -> line.contains("DEFAULT.kept") && line.contains("will not run"));
  }
}
