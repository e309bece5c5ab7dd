package dev.soloist.internal.record;

import dev.soloist.internal.time.StoreClock;
import java.time.Instant;

/**
 * The store's time for one step. It is known only within bounds, so each use takes the safe one.
 *
 * @param earliest surely passed: decides what has expired and what is due
 * @param stamp not before the start of the call: what new deadlines count from
 */
record StepTime(Instant earliest, Instant stamp) {

  static StepTime of(Instant earliest, StoreClock.Bounds bounds, long startedAt) {
    Instant atStart = bounds.movedTo(startedAt).latest();
    return new StepTime(earliest, atStart.isAfter(earliest) ? atStart : earliest);
  }

  /** Returns a time as a token. Tokens follow the clock, so that they outlive a deleted record. */
  static long micros(Instant time) {
    return time.getEpochSecond() * 1_000_000 + time.getNano() / 1000;
  }
}
