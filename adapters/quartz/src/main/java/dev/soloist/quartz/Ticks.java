package dev.soloist.quartz;

import java.time.Instant;
import java.util.Date;
import org.jspecify.annotations.Nullable;
import org.quartz.Calendar;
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

  private @Nullable Instant firstBetween(Instant after, Instant limit) {
    Date tick = trigger.getFireTimeAfter(Date.from(after));
    while (tick != null && !tick.toInstant().isAfter(limit)) {
      if (calendar == null || calendar.isTimeIncluded(tick.toInstant().toEpochMilli())) {
        return tick.toInstant();
      }
      tick = trigger.getFireTimeAfter(tick);
    }
    return null;
  }
}
