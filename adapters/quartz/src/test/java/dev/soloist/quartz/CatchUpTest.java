package dev.soloist.quartz;

import static java.time.temporal.ChronoUnit.DAYS;
import static java.time.temporal.ChronoUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.quartz.CalendarIntervalScheduleBuilder.calendarIntervalSchedule;
import static org.quartz.CronScheduleBuilder.cronSchedule;
import static org.quartz.DailyTimeIntervalScheduleBuilder.dailyTimeIntervalSchedule;
import static org.quartz.SimpleScheduleBuilder.repeatHourlyForever;
import static org.quartz.SimpleScheduleBuilder.repeatSecondlyForever;

import dev.soloist.LockEvent;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.jobs.HistoryEntry.Origin;
import java.time.Instant;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.TimeZone;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.quartz.CronScheduleBuilder;
import org.quartz.JobDetail;
import org.quartz.JobExecutionContext;
import org.quartz.ScheduleBuilder;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;
import org.quartz.impl.calendar.HolidayCalendar;
import org.quartz.listeners.TriggerListenerSupport;

/** A downtime of days is made by a first replica whose trigger began and ended that long ago. */
class CatchUpTest extends RegisteredFixture {
  private static final TimeZone UTC = TimeZone.getTimeZone("UTC");
  private static final Instant LAST_TICK = now().truncatedTo(SECONDS).minusSeconds(3600);

  private static JobDetail catchingUp(String mode) {
    return job(SerialJob.class, "soloist.catchUp", mode, "soloist.catch-up-window", "30000d");
  }

  private static Instant daysAgo(int days) {
    return LAST_TICK.minus(days, DAYS);
  }

  private static List<Instant> lastDays(int count) {
    return IntStream.range(0, count).mapToObj(day -> daysAgo(count - 1 - day)).toList();
  }

  private static Trigger only(Instant tick, TriggerBuilder<?> trigger) {
    return trigger.startAt(Date.from(tick)).endAt(Date.from(tick.plusSeconds(1))).build();
  }

  private static TriggerBuilder<?> on(ScheduleBuilder<?> schedule) {
    return TriggerBuilder.newTrigger().withSchedule(schedule);
  }

  private void lastRanAt(Instant tick, Replica replica, TriggerBuilder<?> trigger)
      throws Exception {
    replica.start(catchingUp("all"), only(tick, trigger));
    awaitDeclared();
    awaitAttempts(1);
    stop(replica);
    runs.clear();
  }

  private void lastRanAt(Instant tick, ScheduleBuilder<?> schedule) throws Exception {
    lastRanAt(tick, replica(), on(schedule));
  }

  static Stream<ScheduleBuilder<?>> everySecond() {
    return Stream.of(
        cronSchedule("* * * * * ?"),
        repeatSecondlyForever(),
        calendarIntervalSchedule().withIntervalInSeconds(1),
        dailyTimeIntervalSchedule().withIntervalInSeconds(1));
  }

  @ParameterizedTest
  @MethodSource("everySecond")
  void restartWithANewStartTimeMakesUpForEveryTickInOrder(ScheduleBuilder<?> schedule)
      throws Exception {
    Replica first = replica().start(catchingUp("all"), on(schedule).build());
    awaitAttempts(1);
    stop(first);
    Instant back = now().plusSeconds(3);
    await(() -> now().isAfter(back));

    replica().start(catchingUp("all"), on(schedule).usingJobData("tenant", "7").build());
    await(() -> firings().stream().anyMatch(back::isBefore));

    List<Instant> firings = firings();
    assertThat(firings)
        .isEqualTo(
            IntStream.range(0, firings.size()).mapToObj(firings.get(0)::plusSeconds).toList());
    assertThat(runs)
        .filteredOn(run -> !run.context().getScheduler().equals(first.scheduler))
        .allMatch(run -> "7".equals(run.context().getMergedJobDataMap().get("tenant")));
    await(() -> attempts().stream().anyMatch(run -> run.origin() == Origin.CATCH_UP));
    assertThat(missed()).isZero();
  }

  @Test
  void nothingFromBeforeTheFirstRegistrationIsMadeUpFor() throws Exception {
    replica().start(catchingUp("all"), from(daysAgo(4)).withSchedule(dailyAt(LAST_TICK)).build());

    awaitAttempts(1);

    assertThat(firings()).containsExactly(LAST_TICK);
    assertThat(missed()).isZero();
  }

  @Test
  void latestRunsOneAndRecordsTheOthers() throws Exception {
    lastRanAt(daysAgo(4), dailyAt(LAST_TICK));

    replica().start(catchingUp("latest"), on(dailyAt(LAST_TICK)).build());

    await(() -> missed() == 3 && attempts().size() == 2);
    assertThat(firings()).containsExactly(LAST_TICK);
    assertThat(runs.get(0).context().getScheduledFireTime().toInstant()).isEqualTo(LAST_TICK);
  }

  private static HolidayCalendar holiday(Instant day) {
    HolidayCalendar calendar = new HolidayCalendar(UTC);
    calendar.addExcludedDate(Date.from(day));
    return calendar;
  }

  private Replica withHoliday(Instant day) throws Exception {
    Replica replica = replica();
    replica.scheduler.addCalendar("holidays", holiday(day), false, false);
    return replica;
  }

  static Stream<Arguments> daily() {
    return Stream.of(
        arguments(dailyAt(LAST_TICK), false),
        arguments(repeatHourlyForever(24).withMisfireHandlingInstructionIgnoreMisfires(), true),
        arguments(calendarIntervalSchedule().withIntervalInDays(1).inTimeZone(UTC), true));
  }

  @ParameterizedTest
  @MethodSource("daily")
  void dayThatTheCalendarExcludesIsNeitherRunNorMissed(ScheduleBuilder<?> schedule, boolean periods)
      throws Exception {
    lastRanAt(daysAgo(4), withHoliday(daysAgo(2)), on(schedule).modifiedByCalendar("holidays"));

    withHoliday(daysAgo(2))
        .start(
            catchingUp("all"),
            from(LAST_TICK).withSchedule(schedule).modifiedByCalendar("holidays").build());
    awaitAttempts(4);

    assertThat(firings())
        .isEqualTo(
            Stream.of(daysAgo(3), daysAgo(1), LAST_TICK)
                .map(tick -> periods ? tick.truncatedTo(DAYS) : tick)
                .toList());
    assertThat(missed()).isZero();
  }

  @Test
  void calendarThatIsReplacedDuringCatchUpCounts() throws Exception {
    lastRanAt(
        daysAgo(4), withHoliday(daysAgo(9)), on(dailyAt(LAST_TICK)).modifiedByCalendar("holidays"));
    body =
        context -> context.getScheduler().addCalendar("holidays", holiday(daysAgo(2)), true, false);

    withHoliday(daysAgo(9))
        .start(catchingUp("all"), on(dailyAt(LAST_TICK)).modifiedByCalendar("holidays").build());
    awaitAttempts(4);

    assertThat(firings()).containsExactly(daysAgo(3), daysAgo(1), LAST_TICK);
  }

  private static CronScheduleBuilder cronWith(String policy) {
    CronScheduleBuilder cron = dailyAt(LAST_TICK);
    return switch (policy) {
      case "ignore" -> cron.withMisfireHandlingInstructionIgnoreMisfires();
      case "fire" -> cron.withMisfireHandlingInstructionFireAndProceed();
      case "nothing" -> cron.withMisfireHandlingInstructionDoNothing();
      default -> cron;
    };
  }

  @ParameterizedTest
  @CsvSource({
    "smart, all, 4",
    "fire, all, 4",
    "ignore, all, 4",
    "nothing, all, 4",
    "fire, latest, 1",
    "nothing, latest, 1",
    "fire, none, 1",
    "ignore, none, 4",
    "nothing, none, 0"
  })
  void eachTickOfAMisfiredCronRunsOnceOrIsMissed(String policy, String catchUp, int expected)
      throws Exception {
    lastRanAt(daysAgo(4), dailyAt(LAST_TICK));
    List<LockEvent> events = new CopyOnWriteArrayList<>();
    lockers = builder -> builder.listener(events::add);

    Replica replica =
        replica()
            .start(catchingUp(catchUp), from(daysAgo(3)).withSchedule(cronWith(policy)).build());
    await(() -> attempts().size() > expected && missed() == 4 - expected);
    awaitNoLaunch(replica);
    stop(replica);

    assertThat(firings()).isEqualTo(lastDays(expected));
    if (expected == 4) {
      assertThat(events).noneMatch(event -> event.type() == LockEvent.Type.MISSED);
    }
  }

  static Stream<ScheduleBuilder<?>> simplePolicies() {
    return Stream.of(
        repeatHourlyForever(24),
        repeatHourlyForever(24).withMisfireHandlingInstructionIgnoreMisfires(),
        repeatHourlyForever(24).withMisfireHandlingInstructionFireNow(),
        repeatHourlyForever(24).withMisfireHandlingInstructionNowWithExistingCount(),
        repeatHourlyForever(24).withMisfireHandlingInstructionNowWithRemainingCount(),
        repeatHourlyForever(24).withMisfireHandlingInstructionNextWithExistingCount(),
        repeatHourlyForever(24).withMisfireHandlingInstructionNextWithRemainingCount());
  }

  @ParameterizedTest
  @MethodSource("simplePolicies")
  void eachPeriodOfAMisfiredIntervalRunsOnce(ScheduleBuilder<?> schedule) throws Exception {
    lastRanAt(daysAgo(4), repeatHourlyForever(24).withMisfireHandlingInstructionIgnoreMisfires());

    Replica replica =
        replica().start(catchingUp("all"), from(daysAgo(3)).withSchedule(schedule).build());
    awaitAttempts(5);
    awaitNoLaunch(replica);

    // Just after midnight, a policy that fires now adds the new day.
    assertThat(firings())
        .doesNotHaveDuplicates()
        .startsWith(
            lastDays(4).stream().map(tick -> tick.truncatedTo(DAYS)).toArray(Instant[]::new));
    assertThat(missed()).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "0 30 2 * * ?, 2025-03-28T01:30 2025-03-29T01:30 2025-03-31T00:30 2025-04-01T00:30",
    "0 30 2 * * ?, 2025-10-24T00:30 2025-10-25T00:30 2025-10-26T01:30 2025-10-27T01:30",
    "0 0 9 * * ?, 2025-03-29T08:00 2025-03-30T07:00 2025-03-31T07:00",
    "0 30 * * * ?, 2025-03-29T23:30 2025-03-30T00:30 2025-03-30T01:30 2025-03-30T02:30",
    "0 30 * * * ?, 2025-10-25T22:30 2025-10-25T23:30 2025-10-26T01:30 2025-10-26T02:30"
  })
  void cronIsCaughtUpThroughDaylightSavingAsQuartzFiresIt(String expression, String utcTicks)
      throws Exception {
    List<Instant> ticks =
        Arrays.stream(utcTicks.split(" ")).map(text -> Instant.parse(text + ":00Z")).toList();
    ScheduleBuilder<?> cron =
        cronSchedule(expression).inTimeZone(TimeZone.getTimeZone("Europe/Berlin"));
    Trigger reference = from(ticks.get(0)).withSchedule(cron).build();
    assertThat(
            Stream.iterate(reference.getStartTime(), reference::getFireTimeAfter)
                .limit(ticks.size())
                .map(Date::toInstant)
                .toList())
        .isEqualTo(ticks);
    lastRanAt(ticks.get(0), cron);

    replica().start(catchingUp("all"), only(ticks.get(ticks.size() - 1), on(cron)));
    awaitAttempts(ticks.size());

    assertThat(firings()).isEqualTo(ticks.subList(1, ticks.size()));
    assertThat(missed()).isZero();
  }

  @Test
  void tickInARepeatedHourIsFoundFromTheHourBefore() {
    Trigger trigger =
        from(Instant.EPOCH)
            .withSchedule(
                cronSchedule("0 30 2 * * ?").inTimeZone(TimeZone.getTimeZone("Europe/Berlin")))
            .build();

    assertThat(Ticks.after(trigger, Instant.parse("2025-10-26T00:45:00Z")))
        .isEqualTo(Instant.parse("2025-10-26T01:30:00Z"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void catchUpLeavesNoTriggerInAJdbcJobStore(boolean clustered) throws Exception {
    lastRanAt(daysAgo(4), dailyAt(LAST_TICK));
    String[] settings = jdbcJobStore(clustered);

    Replica replica = replica(settings).start(catchingUp("all"), on(dailyAt(LAST_TICK)).build());
    if (clustered) {
      replica(settings).scheduler.start();
    }
    awaitAttempts(5);
    awaitNoLaunch(replica);

    assertThat(firings()).isEqualTo(lastDays(4));
    assertThat(replica.scheduler.getTriggersOfJob(KEY)).hasSize(1);
  }

  @Test
  void firingThatAnotherListenerVetoesIsMissedAndNotMadeUpFor() throws Exception {
    lastRanAt(daysAgo(3), dailyAt(LAST_TICK));
    Replica replica = replica();
    replica
        .scheduler
        .getListenerManager()
        .addTriggerListener(
            new TriggerListenerSupport() {
              @Override
              public String getName() {
                return "other";
              }

              @Override
              public boolean vetoJobExecution(Trigger trigger, JobExecutionContext context) {
                return context.getScheduledFireTime().toInstant().equals(daysAgo(1));
              }
            });

    replica.start(catchingUp("all"), on(dailyAt(LAST_TICK)).build());

    await(() -> attempts().size() == 3 && missed() == 1);
    assertThat(firings()).containsExactly(daysAgo(2), LAST_TICK);
  }

  @ParameterizedTest
  @ValueSource(strings = {"trigger", "job", "all"})
  void ticksOfAPauseInQuartzAreNotMadeUpFor(String what) throws Exception {
    Trigger trigger =
        on(cronSchedule("* * * * * ?").withMisfireHandlingInstructionDoNothing()).build();
    Replica replica = replica("jobStore.misfireThreshold", "1000");
    replica.start(catchingUp("all"), trigger);
    awaitAttempts(1);

    switch (what) {
      case "trigger" -> replica.scheduler.pauseTrigger(trigger.getKey());
      case "job" -> replica.scheduler.pauseJob(KEY);
      default -> replica.scheduler.pauseAll();
    }
    Instant paused = now();
    Instant resumed = paused.plusSeconds(4);
    await(() -> now().isAfter(resumed));
    switch (what) {
      case "trigger" -> replica.scheduler.resumeTrigger(trigger.getKey());
      case "job" -> replica.scheduler.resumeJob(KEY);
      default -> replica.scheduler.resumeAll();
    }
    await(
        () ->
            attempts().stream()
                .map(HistoryEntry.Attempt::firing)
                .anyMatch(firing -> firing.orElseThrow().isAfter(resumed)));

    assertThat(firings()).noneMatch(tick -> tick.isAfter(paused) && tick.isBefore(resumed));
    assertThat(missed()).isZero();
  }
}
