package dev.soloist.quartz;

import static java.time.temporal.ChronoUnit.DAYS;
import static java.time.temporal.ChronoUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.quartz.CronScheduleBuilder.cronSchedule;
import static org.quartz.SimpleScheduleBuilder.repeatSecondlyForTotalCount;
import static org.quartz.SimpleScheduleBuilder.repeatSecondlyForever;

import dev.soloist.Firing;
import dev.soloist.Outcome;
import dev.soloist.jobs.HistoryEntry.Attempt;
import dev.soloist.jobs.HistoryEntry.Origin;
import dev.soloist.jobs.RegisteredJob;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Date;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TimeZone;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.quartz.Calendar;
import org.quartz.JobDetail;
import org.quartz.JobExecutionException;
import org.quartz.ScheduleBuilder;
import org.quartz.SchedulerConfigException;
import org.quartz.Trigger;
import org.quartz.impl.matchers.GroupMatcher;
import org.quartz.impl.triggers.AbstractTrigger;

/** What is registered and for how long, retries, and what is refused. */
class RegistrationTest extends RegisteredFixture {
  private final Instant tick = now().truncatedTo(SECONDS).minusSeconds(3600);

  /** Fires now, and then once a day. */
  @SuppressWarnings({"serial", "JavaUtilDate"})
  static final class OwnTrigger extends AbstractTrigger<Trigger> {
    private Date start = new Date();
    private Date next = start;
    private Date previous;

    OwnTrigger() {
      setName("own");
    }

    @Override
    public void triggered(Calendar calendar) {
      previous = next;
      next = getFireTimeAfter(next);
    }

    @Override
    public Date computeFirstFireTime(Calendar calendar) {
      return next;
    }

    @Override
    public boolean mayFireAgain() {
      return true;
    }

    @Override
    public Date getStartTime() {
      return start;
    }

    @Override
    public void setStartTime(Date time) {
      start = time;
    }

    @Override
    public void setEndTime(Date time) {}

    @Override
    public Date getEndTime() {
      return null;
    }

    @Override
    public Date getNextFireTime() {
      return next;
    }

    @Override
    public Date getPreviousFireTime() {
      return previous;
    }

    @Override
    public Date getFireTimeAfter(Date time) {
      return Date.from(time.toInstant().plus(1, DAYS));
    }

    @Override
    public Date getFinalFireTime() {
      return null;
    }

    @Override
    protected boolean validateMisfireInstruction(int instruction) {
      return true;
    }

    @Override
    public void updateAfterMisfire(Calendar calendar) {}

    @Override
    public void updateWithNewCalendar(Calendar calendar, long threshold) {}

    @Override
    public void setNextFireTime(Date time) {
      next = time;
    }

    @Override
    public void setPreviousFireTime(Date time) {
      previous = time;
    }

    @Override
    public ScheduleBuilder<Trigger> getScheduleBuilder() {
      throw new UnsupportedOperationException();
    }
  }

  private static JobDetail retried(String backoff) {
    return job("soloist.retries", "2", "soloist.retryBackoff", backoff);
  }

  private Trigger firedAnHourAgo() {
    return from(tick).withSchedule(dailyAt(tick)).usingJobData("tenant", "7").build();
  }

  private RegisteredJob.Declaration declaration() {
    return newestLocker().admin().registered(JOB).orElseThrow().schedules().get(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"cron", "own class"})
  void firingThatThrowsIsRetriedWithItsData(String kind) throws Exception {
    body =
        context -> {
          if (runs.size() < 3) {
            throw new IllegalStateException("no bank");
          }
        };
    Trigger trigger = kind.equals("cron") ? firedAnHourAgo() : new OwnTrigger();
    trigger.getJobDataMap().put("tenant", "7");

    Replica replica = replica().start(retried("100ms"), trigger);
    awaitAttempts(3);
    awaitNoLaunch(replica);

    assertThat(firings()).hasSize(3).containsOnly(runs.get(0).firing());
    assertThat(runs).extracting(run -> run.lease().attempt()).containsExactly(1, 2, 3);
    assertThat(runs.get(2).context().getMergedJobDataMap()).containsEntry("tenant", "7");
    assertThat(attempts())
        .extracting(Attempt::outcome)
        .containsExactly(Outcome.SUCCEEDED, Outcome.FAILED, Outcome.FAILED);
    assertThat(attempts().get(2).exceptionClass()).contains(IllegalStateException.class.getName());
    assertThat(attempts().get(2).exceptionMessage()).contains("no bank");
  }

  @Test
  void retrySurvivesARestart() throws Exception {
    Replica first = replica();
    body =
        context -> {
          if (runs.size() == 1) {
            first.scheduler.standby();
            throw new JobExecutionException("no bank");
          }
        };
    first.start(retried("100ms"), firedAnHourAgo());
    awaitAttempts(1);
    stop(first);

    replica().start(retried("100ms"), from(now()).withSchedule(dailyAt(tick)).build());
    awaitAttempts(2);

    assertThat(firings()).containsExactly(tick, tick);
    assertThat(attempts().get(0).origin()).isEqualTo(Origin.RETRY);
  }

  @Test
  void lastFiringIsRetriedThoughQuartzHasDroppedItsJob() throws Exception {
    body =
        context -> {
          if (runs.size() == 2) {
            throw new JobExecutionException("no bank");
          }
        };

    Replica replica =
        replica()
            .start(
                job(SerialJob.class, "soloist.retries", "1", "soloist.retryBackoff", "500ms"),
                from(now()).withSchedule(repeatSecondlyForTotalCount(2)).build());
    awaitAttempts(3);

    assertThat(runs.get(2).firing()).isEqualTo(runs.get(1).firing());
    await(() -> !replica.scheduler.checkExists(KEY));
  }

  @Test
  void retryThatUnschedulesItsTriggerEndsTheRepeatingOne() throws Exception {
    body =
        context -> {
          JobExecutionException failure = new JobExecutionException("no bank");
          failure.setUnscheduleFiringTrigger(runs.size() == 2);
          throw failure;
        };

    Replica replica = replica().start(retried("100ms"), firedAnHourAgo());

    await(() -> !replica.scheduler.checkExists(KEY));
    assertThat(runs).hasSize(2);
  }

  @Test
  void tickThatMeetsAShortOutageRunsWhenTheStoreIsBack() throws Exception {
    Replica replica = replica();
    replica.storeDown = true;
    Instant start = now();
    replica.start(job(), from(start).withSchedule(dailyAt(start)).build()).awaitVetoes(1);

    replica.storeDown = false;

    awaitAttempts(1);
    assertThat(firings()).containsExactly(start.truncatedTo(SECONDS));
  }

  @Test
  void launchFromLongBeforeARestartIsDropped() throws Exception {
    Replica replica = replica(jdbcJobStore(false));
    Trigger trigger = from(now()).withSchedule(dailyAt(tick)).build();
    replica.scheduler.scheduleJob(job(), trigger);
    new Launch(trigger.getKey(), Firing.at(tick, Firings.idOf(trigger)), tick)
        .schedule(replica.scheduler, trigger, tick, null);

    replica.scheduler.start();

    awaitNoLaunch(replica);
    assertThat(runs).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"unschedule", "clear", "standby"})
  void triggerIsInTheRegistryUntilQuartzStopsFiringIt(String how) throws Exception {
    Trigger trigger =
        from(now())
            .withSchedule(
                cronSchedule("0 0 2 1 1 ? 2090-2099")
                    .inTimeZone(TimeZone.getTimeZone("Asia/Tokyo")))
            .build();
    Replica replica = replica().start(job(), trigger);
    awaitDeclared();
    assertThat(declaration().description()).isEqualTo("cron 0 0 2 1 1 ? 2090-2099");
    assertThat(declaration().zone()).contains(ZoneId.of("Asia/Tokyo"));
    assertThat(declaration().nextFiring()).contains(Instant.parse("2089-12-31T17:00:00Z"));
    assertThat(declaration().replicas()).hasSize(1);

    switch (how) {
      case "unschedule" -> replica.scheduler.unscheduleJob(trigger.getKey());
      case "clear" -> replica.scheduler.clear();
      default -> replica.scheduler.standby();
    }

    await(() -> declaration().replicas().isEmpty());
  }

  @Test
  void oneOffWorkOfAJobWithCatchUpAndRetriesRunsAndWritesHistory() throws Exception {
    JobDetail job =
        job("soloist.catchUp", "all", "soloist.retries", "3", "soloist.spread", "true")
            .getJobBuilder()
            .storeDurably()
            .build();
    Trigger oneDate = from(Instant.EPOCH).withSchedule(cronSchedule("0 0 0 1 1 ? 2023")).build();

    replica().start(job, once(tick), oneDate).scheduler.triggerJob(KEY);
    awaitAttempts(3);

    assertThat(attempts())
        .extracting(Attempt::schedule)
        .containsExactlyInAnyOrder("once", "manual", "cron 0 0 0 1 1 ? 2023");
    assertThat(newestLocker().admin().registered(JOB).orElseThrow().schedules()).isEmpty();
  }

  @Test
  void catchUpOnAnUnknownTriggerFailsRegistrationAndVetoesTheJob() throws Exception {
    Replica replica = unguarded();
    replica.scheduler.scheduleJob(job("soloist.catchUp", "latest"), new OwnTrigger());

    assertThatThrownBy(replica::guard)
        .isInstanceOf(SchedulerConfigException.class)
        .hasMessageContainingAll("DEFAULT.billing", "cannot have catchUp");

    replica.scheduler.start();
    replica.awaitVetoes(1);
    assertThat(runs).isEmpty();
  }

  @Test
  void catchUpThatCannotWorkStopsASchedulerWithThePlugin() throws Exception {
    Replica replica =
        unguarded(
            "plugin.soloist.class", SingletonJobPlugin.class.getName(),
            "plugin.soloist.url", "memory:",
            "plugin.soloist.catchUp", "all");

    assertThatThrownBy(() -> replica.start(job(), new OwnTrigger()))
        .hasMessageContainingAll("DEFAULT.billing", "cannot have catchUp");
    assertThat(replica.scheduler.isInStandbyMode()).isTrue();
  }

  @Test
  void aRetryRunsThoughTheJobsGroupWasPausedAndOnlyTheJobResumed() throws Exception {
    body =
        context -> {
          if (runs.size() == 1) {
            throw new JobExecutionException("no bank");
          }
        };
    Replica replica = replica();
    replica.scheduler.scheduleJob(
        retried("100ms"), from(now()).withSchedule(repeatSecondlyForever(3600)).build());
    replica.scheduler.pauseJobs(GroupMatcher.jobGroupEquals(KEY.getGroup()));
    replica.scheduler.resumeJob(KEY);
    replica.scheduler.start();

    awaitAttempts(2);
    assertThat(runs).extracting(run -> run.lease().attempt()).containsExactly(1, 2);
  }

  @Test
  void retriesOnOneCronInTwoZonesNeedTwoScheduleIds() throws Exception {
    Replica replica = unguarded();
    Set<Trigger> triggers = new HashSet<>();
    for (String zone : List.of("Europe/Berlin", "America/New_York")) {
      triggers.add(
          from(now())
              .withSchedule(cronSchedule("0 0 9 * * ?").inTimeZone(TimeZone.getTimeZone(zone)))
              .build());
    }
    replica.scheduler.scheduleJob(retried("1s"), triggers, false);

    assertThatThrownBy(replica::guard)
        .hasMessageContainingAll("Berlin", "New_York", "soloist.schedule");
  }

  @Test
  void catchUpIsRefusedOnATriggerThatMakesUpItsCountItself() throws Exception {
    Replica replica = unguarded();
    replica.scheduler.scheduleJob(
        job("soloist.catchUp", "all"),
        from(now()).withSchedule(repeatSecondlyForTotalCount(12)).build());

    assertThatThrownBy(replica::guard)
        .hasMessageContainingAll("cannot have catchUp", "repeat count");
  }
}
