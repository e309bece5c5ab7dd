package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.soloist.JobOptions;
import dev.soloist.jobs.CatchUp;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.jobs.RegisteredJob;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.SimpleTriggerContext;

/** Every clock runs in real time, and is set forward while no replica is up. */
@SuppressWarnings("FutureReturnValueIgnored")
class CatchUpTest {
  private static final Instant START = Instant.parse("2026-01-05T10:20:00Z");
  private static final JobOptions ALL = JobOptions.defaults().withCatchUp(CatchUp.ALL);
  private static final Trigger ON_THE_HOUR =
      context -> context.getClock().instant().truncatedTo(ChronoUnit.HOURS).plus(ofHours(1));

  final AtomicReference<Duration> offset =
      new AtomicReference<>(Duration.between(Instant.now(), START));
  final Clock clock = new SetClock(offset, ZoneOffset.UTC);
  @AutoClose final Cluster cluster = new Cluster(clock);
  final Warnings warnings = Warnings.ALL;
  final Runs runs = new Runs();

  record Billing(Runs runs) {
    @Scheduled(cron = "${cron:@hourly}", zone = "${zone:}")
    @SingletonJob(name = "job", catchUp = "${catch-up:all}", catchUpWindow = "7d")
    void run() {
      runs.run();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aRestartRunsEachMissedFiringInOrderOnTheScheduler(Threading threading) {
    stopUntil(hour(3).plusSeconds(600), replica(threading, clock).start(new Billing(runs)));

    replica(threading, clock).start(new Billing(runs));
    replica(threading, clock).start(new Billing(runs));

    assertRuns(List.of(hour(1), hour(2), hour(3)));
    assertThat(runs.all()).allMatch(run -> run.thread().getName().contains("Scheduler-"));
  }

  @ParameterizedTest
  @CsvSource({"latest, 2", "none, 3"})
  void whatIsNotCaughtUpIsRecordedAsMissed(String catchUp, int missed) {
    Map<String, Object> properties = Map.of("catch-up", catchUp);
    stopUntil(hour(3).plusSeconds(600), replica().properties(properties).start(new Billing(runs)));

    replica().properties(properties).start(new Billing(runs));

    eventually().until(() -> missed() == missed);
    assertRuns(missed == 3 ? List.of() : List.of(hour(3)));
  }

  /** Berlin's clocks skip 02:00 to 03:00 on 29 March 2026, and repeat that hour on 25 October. */
  @ParameterizedTest
  @CsvSource({
    "0 0 12 * * *, 2026-03-27T14:10:00Z, true, 3",
    "0 0 12 * * *, 2026-10-23T14:10:00Z, false, 3",
    "0 30 2 * * *, 2026-03-27T14:10:00Z, false, 2",
    "0 30 2 * * *, 2026-10-23T14:10:00Z, true, 4",
    "0 0 1-3 * * *, 2026-03-27T14:10:00Z, true, 8",
    "0 0 1-3 * * *, 2026-10-23T14:10:00Z, true, 10"
  })
  void aCronIsCaughtUpThroughDaylightSavingAsItWouldHaveFired(
      String cron, Instant from, boolean namesItsZone, int count) {
    ZoneId berlin = ZoneId.of("Europe/Berlin");
    Instant until = from.plus(ofDays(3));
    Map<String, Object> properties =
        Map.of("cron", cron, "zone", namesItsZone ? berlin.getId() : "");
    Clock own = namesItsZone ? clock : clock.withZone(berlin);
    setTo(from);
    stopUntil(until, replica(Threading.POOL, own).properties(properties).start(new Billing(runs)));

    replica(Threading.POOL, own).properties(properties).start(new Billing(runs));

    List<Instant> expected = liveFirings(new CronTrigger(cron, berlin), from, until);
    assertThat(expected).hasSize(count);
    assertRuns(expected);
    assertThat(declaration().zone()).hasValue(berlin);
    assertThat(declaration().description()).isEqualTo("cron " + cron);
  }

  /** Asks the trigger as a scheduler would whose runs take a second. */
  private static List<Instant> liveFirings(Trigger trigger, Instant from, Instant until) {
    SimpleTriggerContext context = new SimpleTriggerContext(Clock.fixed(from, ZoneOffset.UTC));
    List<Instant> firings = new ArrayList<>();
    for (Instant next = trigger.nextExecution(context);
        next.isBefore(until);
        next = trigger.nextExecution(context)) {
      firings.add(next);
      context.update(next, next, next.plusSeconds(1));
    }
    return firings;
  }

  @ParameterizedTest
  @CsvSource({"all, 0", "none, 2"})
  void aRatesFirstTickRunsAfterItsInitialDelayAndIsNeverMissed(String catchUp, int missed) {
    SingletonTask task =
        SingletonTask.named("job", runs)
            .withOptions(JobOptions.defaults().with("catchUp", catchUp));
    Cluster.Replica first = replica().start();
    first.scheduler().scheduleAtFixedRate(task, ofHours(1));
    runs.awaitAtLeast(1);
    stopUntil(hour(3).plusSeconds(600), first);
    TaskScheduler restarted = replica().start().scheduler();
    long restart = System.nanoTime();

    restarted.scheduleAtFixedRate(task, clock.instant().plusMillis(500), ofHours(1));

    eventually().until(() -> missed() == missed);
    assertRuns(
        missed == 0 ? List.of(hour(0), hour(1), hour(2), hour(3)) : List.of(hour(0), hour(3)));
    assertThat(Duration.ofNanos(runs.all().get(1).start() - restart).toMillis()).isGreaterThan(490);
    assertThat(missed()).isEqualTo(missed);
  }

  @Test
  void aCustomTriggerIsReplayedOnRequest() {
    SingletonTask task = SingletonTask.named("job", runs).withOptions(ALL);
    Cluster.Replica first = replica().start();
    first.scheduler().schedule(task, ON_THE_HOUR);
    stopUntil(hour(2).plusSeconds(600), first);

    replica().start().scheduler().schedule(task, ON_THE_HOUR);

    assertRuns(List.of(hour(1), hour(2)));
  }

  @Test
  void aCustomTriggerIsNotReplayedForTheApplicationsDefault() {
    AtomicInteger calls = new AtomicInteger();
    Trigger counting = context -> hour(calls.incrementAndGet());

    replica()
        .start(new Defaults(ALL))
        .scheduler()
        .schedule(SingletonTask.named("counted job", runs), counting);

    eventually().until(() -> cluster.admin().registered("counted job").isPresent());
    assertThat(calls).hasValue(1);
    assertThat(warnings.about("counted job")).singleElement().asString().contains("catchUp");
  }

  static Stream<Arguments> triggersWithoutFixedTimes() {
    AtomicInteger calls = new AtomicInteger();
    Trigger stateful = context -> hour(calls.incrementAndGet());
    Trigger ofTheSystemClock =
        context -> Instant.now().truncatedTo(ChronoUnit.DAYS).plus(ofDays(1));
    Trigger afterTheLastRun = context -> context.getClock().instant().plus(ofMinutes(5));
    Trigger alsoAtStartUp =
        context ->
            context.lastCompletion() == null
                ? context.getClock().instant()
                : ON_THE_HOUR.nextExecution(context);
    return Stream.of(
        Arguments.of(stateful, "keeps a state"),
        Arguments.of(ofTheSystemClock, "does not go by the time in its context"),
        Arguments.of(afterTheLastRun, "when the job last ran"),
        Arguments.of(alsoAtStartUp, "when the replica started"));
  }

  @ParameterizedTest
  @MethodSource("triggersWithoutFixedTimes")
  void aTriggerThatCannotBeReplayedIsRefusedAndLeavesItsNameFree(Trigger trigger, String reason) {
    TaskScheduler scheduler = replica().start().scheduler();
    SingletonTask task = SingletonTask.named("job", runs).withOptions(ALL);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.schedule(task, trigger))
        .withMessageContainingAll("cannot have catchUp", reason);
    assertThat(scheduler.schedule(task, ON_THE_HOUR).isDone()).isFalse();
  }

  private Cluster.Replica replica() {
    return replica(Threading.POOL, clock);
  }

  private Cluster.Replica replica(Threading threading, Clock own) {
    return cluster.replica().decorating(threading.scheduler(own, cluster.errors::add));
  }

  private void stopUntil(Instant time, Cluster.Replica replica) {
    eventually()
        .until(
            () ->
                cluster
                    .admin()
                    .registered("job")
                    .filter(j -> !j.schedules().isEmpty())
                    .isPresent());
    replica.close();
    setTo(time);
  }

  private void setTo(Instant time) {
    offset.set(Duration.between(Instant.now(), time));
  }

  private void assertRuns(List<Instant> firings) {
    runs.awaitAtLeast(firings.size());
    assertThat(runs.firings()).isEqualTo(firings);
    assertThat(cluster.errors).isEmpty();
  }

  private RegisteredJob.Declaration declaration() {
    return cluster.admin().registered("job").orElseThrow().schedules().get(0);
  }

  private long missed() {
    return cluster
        .admin()
        .history("job")
        .mapToLong(entry -> entry instanceof HistoryEntry.Missed missed ? missed.count() : 0)
        .sum();
  }

  private static Instant hour(int afterStart) {
    return START.truncatedTo(ChronoUnit.HOURS).plus(ofHours(afterStart));
  }

  private static final class SetClock extends Clock {
    private final AtomicReference<Duration> offset;
    private final ZoneId zone;

    SetClock(AtomicReference<Duration> offset, ZoneId zone) {
      this.offset = offset;
      this.zone = zone;
    }

    @Override
    public Instant instant() {
      return Instant.now().plus(offset.get());
    }

    @Override
    public ZoneId getZone() {
      return zone;
    }

    @Override
    public Clock withZone(ZoneId other) {
      return new SetClock(offset, other);
    }
  }
}
