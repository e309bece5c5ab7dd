package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNullElse;

import dev.soloist.jobs.Schedule;
import dev.soloist.spi.Settings;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.TriggerContext;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.SimpleTriggerContext;

/** The times that a trigger returns. Warns where other replicas may get different ones. */
final class TriggerTimetable implements Timetable {
  private static final Logger LOG = System.getLogger(SingletonTaskScheduler.class.getName());

  private final String job;
  private final Trigger trigger;
  private volatile boolean warned;

  TriggerTimetable(String job, Trigger trigger) {
    this.job = job;
    this.trigger = trigger;
  }

  @Override
  public @Nullable Tick next(TriggerContext context, @Nullable Tick previous) {
    if (previous == null && trigger instanceof CronTrigger) {
      warnOfHostZone(context.getClock());
    }
    Instant time = trigger.nextExecution(context);
    if (time == null) {
      return null;
    }
    if (!warned && !time.equals(time.truncatedTo(ChronoUnit.MILLIS))) {
      warned = true;
      warn(
          "its trigger returned "
              + time
              + ", which looks like a reading of the local clock. Replicas that get different times"
              + " each run the job. Round the times, or use a fixed rate or a fixed delay");
    }
    return new Tick(time, time);
  }

  @Override
  public String description() {
    return trigger instanceof CronTrigger cron
        ? Descriptions.ofCron(cron)
        : Descriptions.CUSTOM_TRIGGER;
  }

  @Override
  public Schedule schedule(Clock clock, boolean mayReplay) {
    // Spring's own subclasses differ only in where they go on from. Any other may have other times.
    if (trigger instanceof CronTrigger cron && cron.getClass().getNestHost() == CronTrigger.class) {
      CronExpression expression = CronExpression.parse(cron.getExpression());
      ZoneId zone = requireNonNullElse(SpringInternals.zone(cron), clock.getZone());
      return Schedule.of(
          Descriptions.withoutZone(cron),
          // So that replicas on "UTC", "Etc/UTC" and "Z" agree.
          zone.normalized().equals(ZoneOffset.UTC) ? ZoneId.of("UTC") : zone,
          after ->
              Optional.ofNullable(expression.next(after.atZone(zone)))
                  .map(ZonedDateTime::toInstant));
    }
    if (!mayReplay) {
      return Schedule.unpredictable(description());
    }
    TriggerReplay replay = new TriggerReplay(trigger, clock.getZone());
    replay.requireFixedTimes(job, clock.instant());
    return Schedule.of(description(), null, replay::next);
  }

  /** A trigger may begin with times that have passed. */
  @Override
  public Instant startOf(Tick first, Instant now) {
    return first.due().isBefore(now) ? first.due() : now;
  }

  /** Of two replicas that disagree on the zone, at least one is not on UTC, and so warns. */
  private void warnOfHostZone(Clock clock) {
    Clock here = Clock.fixed(clock.instant(), clock.getZone());
    if (!Objects.equals(
        trigger.nextExecution(new SimpleTriggerContext(here)),
        trigger.nextExecution(new SimpleTriggerContext(here.withZone(ZoneOffset.UTC))))) {
      warn(
          "its cron follows this host's time zone, "
              + clock.getZone()
              + ". A replica in another zone would run it again. Set the cron's zone");
    }
  }

  private void warn(String problem) {
    LOG.log(Level.WARNING, "Job " + Settings.quote(job) + ": " + problem);
  }
}
