package dev.soloist;

import java.time.Duration;

/** Gives tests of other packages a manual clock that moves with another, but is wrong. */
public final class SkewedClocks {
  private SkewedClocks() {}

  public static ManualClock of(ManualClock clock, Duration ahead) {
    return clock.offset(ahead);
  }
}
