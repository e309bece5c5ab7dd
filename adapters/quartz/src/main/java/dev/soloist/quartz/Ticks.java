package dev.soloist.quartz;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.Date;
import java.util.TimeZone;
import org.jspecify.annotations.Nullable;
import org.quartz.Calendar;
import org.quartz.CronTrigger;
import org.quartz.Trigger;

/** Looks backwards along a trigger whose ticks are whole seconds apart. Quartz only looks ahead. */
final class Ticks {
  private final Trigger trigger;
  private final @Nullable Calendar calendar;

  Ticks(Trigger trigger, @Nullable Calendar calendar) {
    this.trigger = trigger;
    this.calendar = calendar;
  }

  /**
   * Returns the newest tick at or before the time. For a punctual firing that is the time itself;
   * after a misfire, Quartz reports this replica's "now", which no other replica shares.
   */
  Instant newestAtOrBefore(Instant time) {
    if (time.equals(firstBetween(time.minusSeconds(1), time))) {
      return time;
    }
    Instant newest = time;
    long low = trigger.getStartTime().toInstant().getEpochSecond() - 1;
    long high = time.getEpochSecond();
    // No tick lies after the limit, so a stretch that the calendar excludes is walked only once.
    Instant limit = time;
    while (low <= high) {
      Instant middle = Instant.ofEpochSecond(low + (high - low) / 2);
      Instant tick = firstBetween(middle, limit);
      if (tick == null) {
        high = middle.getEpochSecond() - 1;
        limit = middle.isBefore(limit) ? middle : limit;
      } else {
        newest = tick;
        low = middle.getEpochSecond() + 1;
      }
    }
    return newest;
  }

  /** Returns the trigger's first tick after the time, whatever its calendar says. */
  static @Nullable Instant after(Trigger trigger, Instant time) {
    Instant from = time;
    if (trigger instanceof CronTrigger cron) {
      // Quartz reads a time in an hour that will be repeated as the later one, and would pass over
      // the ticks in between.
      ZoneOffsetTransition change = zoneOf(cron.getTimeZone()).getRules().nextTransition(time);
      if (change != null && change.isOverlap()) {
        Instant before = change.getInstant().plus(change.getDuration()).minusSeconds(1);
        from = before.isBefore(time) ? before : time;
      }
    }
    Date tick = trigger.getFireTimeAfter(Date.from(from));
    return tick == null || !tick.toInstant().isAfter(time) ? null : tick.toInstant();
  }

  static ZoneId zoneOf(TimeZone zone) {
    try {
      return zone.toZoneId();
    } catch (DateTimeException madeUpId) {
      return ZoneOffset.ofTotalSeconds(zone.getRawOffset() / 1000);
    }
  }

  private @Nullable Instant firstBetween(Instant after, Instant limit) {
    Instant tick = after(trigger, after);
    while (tick != null && !tick.isAfter(limit)) {
      if (calendar == null || calendar.isTimeIncluded(tick.toEpochMilli())) {
        return tick;
      }
      tick = after(trigger, tick);
    }
    return null;
  }
}
