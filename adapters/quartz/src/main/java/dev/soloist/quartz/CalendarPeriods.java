package dev.soloist.quartz;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;

/** Periods of days, weeks, months or years in a zone, counted from 1970. */
record CalendarPeriods(long length, ChronoUnit unit, ZoneId zone) {
  private static final LocalDate FIRST_MONDAY = LocalDate.of(1970, 1, 5);

  Instant startOf(Instant time) {
    return start(indexOf(time));
  }

  /** Returns the first start of a period after the time. */
  Instant after(Instant time) {
    long index = indexOf(time) - 1;
    while (!start(index).isAfter(time)) {
      index++;
    }
    return start(index);
  }

  /** Moves a time by whole periods, into the period of another. */
  Instant moveInto(Instant time, Instant other) {
    return time.atZone(zone).plus((indexOf(other) - indexOf(time)) * length, unit).toInstant();
  }

  private long indexOf(Instant time) {
    return unit.between(origin(), LocalDate.ofInstant(time, zone)) / length;
  }

  private Instant start(long index) {
    return origin().plus(index * length, unit).atStartOfDay(zone).toInstant();
  }

  private LocalDate origin() {
    return unit == ChronoUnit.WEEKS ? FIRST_MONDAY : LocalDate.EPOCH;
  }
}
