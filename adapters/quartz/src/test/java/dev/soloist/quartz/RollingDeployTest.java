package dev.soloist.quartz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.quartz.CalendarIntervalScheduleBuilder.calendarIntervalSchedule;
import static org.quartz.CronScheduleBuilder.cronSchedule;
import static org.quartz.DailyTimeIntervalScheduleBuilder.dailyTimeIntervalSchedule;

import dev.soloist.RunRecord;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.quartz.JobDetail;
import org.quartz.Trigger;

/** Replicas of two versions of an application, side by side. */
class RollingDeployTest extends ClusterFixture {

  private static JobDetail renamed() {
    return job("soloist.formerName", JOB).getJobBuilder().withIdentity("invoicing").build();
  }

  private static Trigger tickOf(int year) {
    return from(Instant.EPOCH).withSchedule(cronSchedule("0 0 0 1 1 ? " + year + ",2099")).build();
  }

  private void awaitIdle() {
    await(() -> replicas.stream().allMatch(replica -> replica.locker.heldLeases() == 0));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void renamedJobDoublesNoTick(boolean oldFirst) throws Exception {
    replica().start(oldFirst ? job() : renamed(), tickOf(2020));
    awaitRuns(1);
    awaitIdle();

    replica().start(oldFirst ? renamed() : job(), tickOf(2020)).awaitVetoes(1);

    assertThat(runs).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void renamedJobDoublesNoOneShot(boolean oldFirst) throws Exception {
    Replica first = replica();
    Replica second = replica();
    Instant time = now();
    first.start(oldFirst ? job() : renamed(), once(time));
    awaitRuns(1);

    JobDetail other = oldFirst ? renamed() : job();
    second.start(other, once(time));

    await(() -> !second.scheduler.checkExists(other.getKey()));
    assertThat(runs).hasSize(1);
  }

  @Test
  void renamedJobDoesNotOverlapARunUnderItsFormerName() throws Exception {
    holdJobs();
    replica().start(job(), tickOf(2020));
    awaitRuns(1);

    replica().start(renamed(), every(100)).awaitVetoes(2);
    assertThat(runs).hasSize(1);

    proceed.countDown();
    awaitRuns(2);
    assertThat(runs.get(1).lease().name()).isEqualTo("invoicing");
  }

  @Test
  void addedTriggerDoublesNoFiringOfTheOther() throws Exception {
    replica().start(job(), tickOf(2020));
    awaitRuns(1);
    awaitIdle();

    replica().start(job(), tickOf(2020), tickOf(2021)).awaitVetoes(1);
    awaitRuns(2);

    assertThat(firings()).hasSize(2).doesNotHaveDuplicates();
  }

  /** A change to these would let replicas of two releases both run a firing. */
  @Test
  void scheduleIdsAreThoseOfTheFirstRelease() throws Exception {
    replica()
        .start(
            job("soloist.overlap", "allow"),
            once(now()),
            tickOf(2020),
            every(60_000),
            from(now()).withSchedule(calendarIntervalSchedule().withIntervalInMonths(3)).build(),
            from(now()).withSchedule(dailyTimeIntervalSchedule().withIntervalInSeconds(1)).build());

    await(() -> status().runs().size() == 5);

    assertThat(status().runs())
        .extracting(RunRecord::schedule)
        .containsExactlyInAnyOrder(
            "once",
            "cron 0 0 0 1 1 ? 2020,2099",
            "every PT1M",
            "every 3 months",
            "daily 00:00-23:59:59 every PT1S on [1, 2, 3, 4, 5, 6, 7]");
  }
}
