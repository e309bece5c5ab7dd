package dev.soloist.quartz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Outcome;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.quartz.JobDetail;
import org.quartz.JobKey;
import org.quartz.Trigger;

/** To the others, a replica that hangs in its job with its link cut is one that was killed. */
class CrashTest extends ClusterFixture {
  private final CompletableFuture<Boolean> testEnded = new CompletableFuture<>();
  private final Instant time = now();

  @BeforeEach
  void hangInTheFirstRun() {
    body =
        context -> {
          if (runs.size() == 1) {
            testEnded.join();
          }
        };
  }

  @AfterEach
  void wakeTheFirstRun() {
    testEnded.complete(true);
  }

  private Trigger cronThatFiredAnHourAgo() {
    Instant tick = time.minusSeconds(3600);
    return from(tick).withSchedule(dailyAt(tick)).build();
  }

  private static JobDetail rerunJob() {
    return job(SerialJob.class, "soloist.lease", "3s", "soloist.max-attempts", "2");
  }

  @Test
  void oneStandbyRepeatsAOneShotWhoseJobQuartzHasAlreadyDropped() throws Exception {
    Trigger trigger = from(time).usingJobData("customer", "17").build();
    Replica first = replica().start(rerunJob(), trigger);
    awaitRuns(1);
    for (int i = 0; i < 2; i++) {
      Replica standby = replica().start(rerunJob(), trigger);
      await(() -> !standby.scheduler.checkExists(JobKey.jobKey(JOB)));
    }

    first.storeDown = true;
    awaitOutcome(Outcome.SUCCEEDED);

    assertThat(firings()).containsExactly(time, time);
    Run rerun = runs.get(1);
    assertThat(rerun.lease().attempt()).isEqualTo(2);
    assertThat(rerun.lease().token()).isGreaterThan(runs.get(0).lease().token());
    assertThat(rerun.context().getScheduledFireTime().toInstant()).isEqualTo(time);
    assertThat(rerun.context().getMergedJobDataMap()).containsEntry("customer", "17");
  }

  @Test
  void standbyRepeatsACronFiringAndHoldsNoWorkerMeanwhile() throws Exception {
    Trigger trigger = cronThatFiredAnHourAgo();
    Replica first = replica().start(rerunJob(), trigger);
    awaitRuns(1);
    Replica standby = replica("threadPool.threadCount", "1").start(rerunJob(), trigger);
    standby.awaitVetoes(1);
    JobDetail local = job("soloist.enabled", "false").getJobBuilder().withIdentity("local").build();
    standby.start(local, once(time));
    awaitRuns(2);
    runs.remove(1);

    first.storeDown = true;
    awaitOutcome(Outcome.SUCCEEDED);

    assertThat(firings()).containsExactly(runs.get(0).firing(), runs.get(0).firing());
    await(() -> standby.scheduler.getTriggersOfJob(JobKey.jobKey(JOB)).size() == 1);
  }

  @Test
  void standbyDoesNotBringBackAJobThatWasDeleted() throws Exception {
    Trigger trigger = cronThatFiredAnHourAgo();
    Replica first = replica().start(rerunJob(), trigger);
    awaitRuns(1);
    Replica standby = replica().start(rerunJob(), trigger);
    standby.awaitVetoes(1);
    standby.scheduler.deleteJob(JobKey.jobKey(JOB));

    first.storeDown = true;
    await(() -> status().holders().isEmpty());
    Replica later = replica().start(rerunJob(), trigger);

    awaitOutcome(Outcome.SUCCEEDED);
    assertThat(runs).hasSize(2);
    assertThat(runs.get(1).context().getScheduler()).isSameAs(later.scheduler);
    assertThat(standby.scheduler.checkExists(JobKey.jobKey(JOB))).isFalse();
  }

  @Test
  void byDefaultACrashedFiringIsNotRepeated() throws Exception {
    Replica first = replica().start(job("soloist.lease", "2s"), once(time));
    awaitRuns(1);
    first.storeDown = true;
    await(() -> status().holders().isEmpty());

    replica().start(job("soloist.lease", "2s"), once(time)).awaitVetoes(1);

    assertThat(runs).hasSize(1);
    assertThat(status().runs().get(0).outcome()).isEqualTo(Outcome.UNFINISHED);
  }

  @Test
  void quartzRecoveryRunsOnceTheCrashedLeaseHasEnded() throws Exception {
    String[] settings = jdbcJobStore(false);
    JobDetail job = job("soloist.lease", "3s").getJobBuilder().requestRecovery().build();
    Replica crashed = replica(settings).start(job, once(time));
    awaitRuns(1);
    crashed.scheduler.shutdown(false);

    Replica restarted = replica(settings);
    restarted.scheduler.start();
    restarted.awaitVetoes(1);
    assertThat(runs).hasSize(1);
    crashed.storeDown = true;
    awaitOutcome(Outcome.SUCCEEDED);

    assertThat(runs).hasSize(2);
    assertThat(runs.get(1).context().isRecovering()).isTrue();
    assertThat(runs.get(1).lease().token()).isGreaterThan(runs.get(0).lease().token());
  }
}
