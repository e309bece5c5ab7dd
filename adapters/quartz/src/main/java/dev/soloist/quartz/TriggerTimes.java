package dev.soloist.quartz;

import static java.time.temporal.ChronoUnit.SECONDS;
import static java.util.Objects.requireNonNullElse;

import dev.soloist.Firing;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Date;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.quartz.CalendarIntervalTrigger;
import org.quartz.CronTrigger;
import org.quartz.DailyTimeIntervalTrigger;
import org.quartz.SimpleTrigger;
import org.quartz.Trigger;
import org.quartz.spi.OperableTrigger;

/**
 * A trigger's firings, before its calendar is applied. They reach back before its start time, which
 * by default is only this replica's latest start-up.
 *
 * @param next the first nominal time after an instant, or null if none follows
 * @param tickOf when this replica's trigger fires for a nominal time
 */
record TriggerTimes(
    @Nullable ZoneId zone,
    Function<Instant, @Nullable Instant> next,
    UnaryOperator<Instant> tickOf) {

  /** Returns null if only Quartz can know the times. */
  static @Nullable TriggerTimes of(Trigger trigger) {
    if (trigger instanceof CronTrigger cron) {
      return ofTicks(copy(cron), Ticks.zoneOf(cron.getTimeZone()));
    }
    if (trigger instanceof DailyTimeIntervalTrigger daily) {
      // Its repeat count counts deliveries, which misfires change. A rebuilt copy has no state.
      return daily.getRepeatCount() == DailyTimeIntervalTrigger.REPEAT_INDEFINITELY
          ? ofTicks((OperableTrigger) daily.getTriggerBuilder().build(), ZoneId.systemDefault())
          : null;
    }
    if (trigger instanceof SimpleTrigger simple && simple.getRepeatInterval() > 0) {
      return ofSimple(simple);
    }
    if (trigger instanceof CalendarIntervalTrigger interval) {
      Duration period = Firings.fixedPeriodOf(interval);
      TriggerTimes times = period == null ? ofPeriods(interval) : every(period, interval);
      return times.before(interval.getEndTime());
    }
    return null;
  }

  static OperableTrigger copy(Trigger trigger) {
    return (OperableTrigger) ((OperableTrigger) trigger).clone();
  }

  private static TriggerTimes ofTicks(OperableTrigger copy, ZoneId zone) {
    copy.setStartTime(Date.from(Instant.EPOCH));
    return new TriggerTimes(
        zone, after -> Ticks.after(copy, after.truncatedTo(SECONDS)), UnaryOperator.identity());
  }

  private static TriggerTimes ofSimple(SimpleTrigger trigger) {
    Duration period = Duration.ofMillis(trigger.getRepeatInterval());
    TriggerTimes times = every(period, trigger).before(trigger.getEndTime());
    if (trigger.getRepeatCount() == SimpleTrigger.REPEAT_INDEFINITELY) {
      return times;
    }
    // A counted series has no firings before its start: an earlier start was another series.
    Instant first = periodOf(period, trigger.getStartTime().toInstant());
    Instant last = first.plus(period.multipliedBy(trigger.getRepeatCount()));
    return new TriggerTimes(
        null,
        after -> {
          Instant firing = times.next.apply(after.isBefore(first) ? first.minusMillis(1) : after);
          return firing == null || firing.isAfter(last) ? null : firing;
        },
        times.tickOf);
  }

  private static TriggerTimes every(Duration period, Trigger trigger) {
    Instant start = trigger.getStartTime().toInstant();
    Duration phase = Duration.between(periodOf(period, start), start);
    return new TriggerTimes(
        null, after -> periodOf(period, after.plus(period)), firing -> firing.plus(phase));
  }

  private static Instant periodOf(Duration period, Instant time) {
    return Firing.fixedRate(period, time).time().orElseThrow();
  }

  private static TriggerTimes ofPeriods(CalendarIntervalTrigger trigger) {
    CalendarPeriods periods = Firings.periodsOf(trigger);
    Instant start = trigger.getStartTime().toInstant();
    OperableTrigger endless = copy(trigger);
    endless.setEndTime(null);
    UnaryOperator<Instant> tickOf =
        firing ->
            firing.isAfter(start)
                ? requireNonNullElse(Ticks.after(endless, firing.minusMillis(1)), firing)
                : periods.moveInto(start, firing);
    return new TriggerTimes(
        periods.zone(),
        after -> {
          // A trigger may leave out a day on which daylight saving skips its hour.
          Instant firing = periods.after(after);
          Instant following = periods.after(firing);
          return tickOf.apply(firing).isBefore(following) ? firing : following;
        },
        tickOf);
  }

  private TriggerTimes before(@Nullable Date endTime) {
    if (endTime == null) {
      return this;
    }
    Instant end = endTime.toInstant();
    return new TriggerTimes(
        zone,
        after -> {
          Instant firing = next.apply(after);
          return firing != null && tickOf.apply(firing).isBefore(end) ? firing : null;
        },
        tickOf);
  }
}
