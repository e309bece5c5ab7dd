package dev.soloist.quartz;

import static java.time.temporal.ChronoUnit.DAYS;
import static java.time.temporal.ChronoUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.quartz.CalendarIntervalScheduleBuilder.calendarIntervalSchedule;
import static org.quartz.CronScheduleBuilder.cronSchedule;
import static org.quartz.DailyTimeIntervalScheduleBuilder.dailyTimeIntervalSchedule;
import static org.quartz.SimpleScheduleBuilder.simpleSchedule;

import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Date;
import java.util.List;
import java.util.TimeZone;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.quartz.JobExecutionContext;
import org.quartz.JobKey;
import org.quartz.ScheduleBuilder;
import org.quartz.TimeOfDay;
import org.quartz.Trigger;
import org.quartz.impl.calendar.CronCalendar;
import org.quartz.listeners.TriggerListenerSupport;

class TriggersTest extends ClusterFixture {
  private static final TimeZone UTC = TimeZone.getTimeZone("UTC");

  static Stream<ScheduleBuilder<?>> everySecond() {
    return Stream.of(
        cronSchedule("* * * * * ?"),
        simpleSchedule().withIntervalInSeconds(1).repeatForever(),
        calendarIntervalSchedule().withIntervalInSeconds(1),
        dailyTimeIntervalSchedule().withIntervalInSeconds(1));
  }

  /** Each replica has its own generated trigger key and its own start time, too. */
  @ParameterizedTest
  @MethodSource("everySecond")
  void shortJobRunsOncePerTickOnReplicasThatLagEachOther(ScheduleBuilder<?> schedule)
      throws Exception {
    body = context -> Thread.sleep(5);
    for (int lag : new int[] {0, 150, 300}) {
      Replica replica = unguarded();
      replica.scheduler.getListenerManager().addTriggerListener(lagging(lag));
      replica.guard().start(job(), from(now().plusMillis(lag)).withSchedule(schedule).build());
    }

    await(() -> runs.size() >= 3 && replicas.stream().mapToInt(r -> r.vetoes.get()).sum() >= 6);

    assertThat(firings())
        .doesNotHaveDuplicates()
        .allMatch(firing -> firing.toEpochMilli() % 1000 == 0);
    assertThat(status().runs()).hasSize(1);
  }

  private static TriggerListenerSupport lagging(int millis) {
    return new TriggerListenerSupport() {
      @Override
      public String getName() {
        return "slow clock";
      }

      @Override
      public void triggerFired(Trigger trigger, JobExecutionContext context) {
        try {
          Thread.sleep(millis);
        } catch (InterruptedException e) {
          Thread.currentThread().interrupt();
        }
      }
    };
  }

  @Test
  void noTickOfAnIntervalIsDropped() throws Exception {
    Instant start = now().truncatedTo(SECONDS).minusMillis(10_001);
    ScheduleBuilder<?> tenTicks =
        simpleSchedule()
            .withIntervalInSeconds(1)
            .withRepeatCount(9)
            .withMisfireHandlingInstructionIgnoreMisfires();

    replica().start(job(SerialJob.class), from(start).withSchedule(tenTicks).build());
    awaitRuns(10);
    replica()
        .start(job(SerialJob.class), from(start).withSchedule(tenTicks).build())
        .awaitVetoes(10);

    assertThat(firings()).hasSize(10).doesNotHaveDuplicates();
  }

  @Test
  void misfiredCronIsTheNewestRealTickOnEveryReplica() throws Exception {
    ScheduleBuilder<?> schedule = cronSchedule("0 0 0 1 1 ? 2020-2023").inTimeZone(UTC);

    runsOnceAfterMisfire(from(Instant.EPOCH).withSchedule(schedule).build());

    assertThat(firings()).containsExactly(Instant.parse("2023-01-01T00:00:00Z"));
  }

  @Test
  void misfiredCronPassesOverTicksThatItsCalendarExcludes() throws Exception {
    Replica replica = replica();
    replica.scheduler.addCalendar(
        "closed", new CronCalendar(null, "* * * * 6-12 ?", UTC), false, false);

    replica.start(
        job(),
        from(Instant.EPOCH)
            .withSchedule(cronSchedule("0 0 12 * * ? 2023").inTimeZone(UTC))
            .modifiedByCalendar("closed")
            .build());
    awaitRuns(1);

    assertThat(firings()).containsExactly(Instant.parse("2023-05-31T12:00:00Z"));
  }

  @Test
  void misfiredDailyIntervalIsItsNewestRealTick() throws Exception {
    ScheduleBuilder<?> schedule =
        dailyTimeIntervalSchedule()
            .startingDailyAt(new TimeOfDay(8, 0))
            .endingDailyAt(new TimeOfDay(10, 0))
            .withIntervalInHours(1);
    Date end = Date.from(Instant.parse("2023-03-10T00:00:00Z"));
    Trigger trigger =
        from(Instant.parse("2023-03-01T00:00:00Z")).endAt(end).withSchedule(schedule).build();
    Date last = trigger.getStartTime();
    for (Date tick = last; tick != null; tick = trigger.getFireTimeAfter(tick)) {
      last = tick;
    }

    runsOnceAfterMisfire(trigger);

    assertThat(firings()).containsExactly(last.toInstant());
  }

  @Test
  void misfiredCalendarIntervalIsThePeriodOfItsNewestRealTick() throws Exception {
    ScheduleBuilder<?> schedule =
        calendarIntervalSchedule().withIntervalInMonths(3).inTimeZone(UTC);

    runsOnceAfterMisfire(
        from(Instant.parse("2022-02-15T09:30:00.250Z"))
            .endAt(Date.from(Instant.parse("2023-01-20T00:00:00Z")))
            .withSchedule(schedule)
            .build());

    assertThat(firings()).containsExactly(Instant.parse("2022-10-01T00:00:00Z"));
  }

  static Stream<ScheduleBuilder<?>> oneShotPolicies() {
    return Stream.of(
        simpleSchedule(),
        simpleSchedule().withMisfireHandlingInstructionNowWithExistingCount(),
        simpleSchedule().withMisfireHandlingInstructionIgnoreMisfires());
  }

  @ParameterizedTest
  @MethodSource("oneShotPolicies")
  void misfiredOneShotKeepsItsStartTime(ScheduleBuilder<?> schedule) throws Exception {
    Instant start = now().minus(1, DAYS);

    runsOnceAfterMisfire(from(start).withSchedule(schedule).build());

    assertThat(firings()).containsExactly(start);
  }

  private void runsOnceAfterMisfire(Trigger trigger) throws Exception {
    replica().start(job(), trigger);
    awaitOutcome(Outcome.SUCCEEDED);
    replica().start(job(), trigger).awaitVetoes(1);
  }

  @Test
  void weeklyTriggersThatStartOnDifferentDaysShareTheWeek() throws Exception {
    ScheduleBuilder<?> weekly =
        calendarIntervalSchedule()
            .withIntervalInWeeks(1)
            .inTimeZone(TimeZone.getTimeZone(ZoneOffset.ofHours(9)))
            .withMisfireHandlingInstructionIgnoreMisfires();
    Date end = Date.from(Instant.parse("2024-01-08T00:00:00Z"));

    replica()
        .start(
            job(),
            from(Instant.parse("2024-01-02T10:00:00Z")).endAt(end).withSchedule(weekly).build());
    awaitOutcome(Outcome.SUCCEEDED);
    replica()
        .start(
            job(),
            from(Instant.parse("2024-01-06T10:00:00Z")).endAt(end).withSchedule(weekly).build())
        .awaitVetoes(1);

    assertThat(firings())
        .containsExactly(LocalDate.of(2024, 1, 1).atStartOfDay().toInstant(ZoneOffset.ofHours(9)));
  }

  @Test
  void eachTriggerOfAJobHasItsOwnClaims() throws Exception {
    for (int i = 0; i < 2; i++) {
      replica()
          .start(
              job(SerialJob.class, "soloist.wait", "30s"),
              from(Instant.EPOCH).withSchedule(cronSchedule("0 0 0 1 1 ? 2023")).build(),
              from(Instant.EPOCH).withSchedule(cronSchedule("0  0 0 1 jan ? 2021")).build());
    }

    await(() -> runs.size() + replicas.stream().mapToInt(r -> r.vetoes.get()).sum() == 4);

    assertThat(runs).hasSize(2);
    assertThat(status().runs())
        .extracting(RunRecord::schedule)
        .containsExactlyInAnyOrder("cron 0 0 0 1 1 ? 2023", "cron 0 0 0 1 JAN ? 2021");
  }

  @Test
  void triggersThatMakeTheSameFiringAreReported() throws Exception {
    Instant time = now();

    replica()
        .start(
            job(SerialJob.class),
            from(time).withIdentity("east").build(),
            from(time).withIdentity("west").build())
        .awaitVetoes(1);

    assertThat(runs).hasSize(1);
    assertThat(log)
        .anyMatch(
            line ->
                line.contains("east")
                    && line.contains("west")
                    && line.contains("soloist.schedule"));
  }

  @Test
  void scheduleIdsTellEqualTriggersApart() throws Exception {
    Instant time = now();

    replica()
        .start(
            job(SerialJob.class),
            from(time).usingJobData("soloist.schedule", "east").build(),
            from(time).usingJobData("soloist.schedule", "west").build());
    awaitRuns(2);

    assertThat(status().runs())
        .extracting(RunRecord::schedule)
        .containsExactlyInAnyOrder("east", "west");
  }

  @Test
  void manualFiresAllRunButNeverOverlapOrClaimAFiring() throws Exception {
    holdJobs();
    Replica first = replica();
    Replica second = replica();
    for (Replica replica : List.of(first, second)) {
      replica.start(job(), once(now().plus(1, DAYS)));
    }

    first.scheduler.triggerJob(JobKey.jobKey(JOB));
    awaitRuns(1);
    second.scheduler.triggerJob(JobKey.jobKey(JOB));
    second.awaitVetoes(1);
    assertThat(runs).hasSize(1);
    proceed.countDown();
    awaitRuns(2);

    assertThat(status().runs()).extracting(RunRecord::schedule).containsExactly("manual");
  }

  @Test
  void oneShotThatFindsTheLockBusyRunsOnceWhenItIsFree() throws Exception {
    holdJobs();
    Instant earlier = now().minusSeconds(1);
    Instant time = now();
    replica().start(job(), once(earlier));
    awaitRuns(1);
    for (int i = 0; i < 2; i++) {
      replica().start(job(), from(time).usingJobData("customer", "17").build()).awaitVetoes(1);
    }

    proceed.countDown();
    for (Replica replica : replicas) {
      await(() -> !replica.scheduler.checkExists(JobKey.jobKey(JOB)));
    }

    assertThat(firings()).containsExactly(earlier, time);
    assertThat(runs.get(1).context().getMergedJobDataMap()).containsEntry("customer", "17");
  }

  @Test
  void oneShotThatFindsTheStoreDownRunsWhenItIsBack() throws Exception {
    Instant time = now();
    Replica replica = replica();
    replica.storeDown = true;
    replica.start(job(SerialJob.class), once(time)).awaitVetoes(2);
    assertThat(runs).isEmpty();

    replica.storeDown = false;
    awaitOutcome(Outcome.SUCCEEDED);

    assertThat(firings()).containsExactly(time);
  }
}
