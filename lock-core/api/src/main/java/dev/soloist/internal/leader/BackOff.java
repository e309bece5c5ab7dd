package dev.soloist.internal.leader;

import java.time.Duration;

/** A pause that doubles with every quick failure in a row. Times are in nanoseconds. */
final class BackOff {
  private final long first;
  private final long longest;
  private long next;

  BackOff(Duration first, Duration longest) {
    this.first = first.toNanos();
    this.longest = longest.toNanos();
    this.next = this.first;
  }

  /** Returns the pause after an attempt that took so long. */
  long after(long lasted, boolean failed) {
    long pause = failed && lasted < longest ? next : first;
    next = failed ? Math.min(longest, 2 * pause) : first;
    return pause;
  }
}
