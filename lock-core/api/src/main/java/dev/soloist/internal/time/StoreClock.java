package dev.soloist.internal.time;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Bounds on the store's clock, as offsets from this JVM's monotonic one. Each reading narrows them,
 * so even a clock that is only told in whole seconds is soon known closely. A reading that
 * contradicts them, as after a step of the clock, replaces them.
 */
public final class StoreClock {
  /**
   * How long a step may rely on the last reading, and so how long a step of the clock is missed.
   */
  private static final long TRUSTED_FOR = Duration.ofSeconds(1).toNanos();

  /** The two clocks' rates differ by less than one part in this many. */
  private static final int DRIFT = 1000;

  /** The store's time lay between these two at one moment of the monotonic clock. */
  public record Bounds(Instant earliest, Instant latest, long at) {
    public Bounds movedTo(long moment) {
      long passed = moment - at;
      long drift = Math.abs(passed) / DRIFT;
      return new Bounds(
          earliest.plusNanos(passed - drift), latest.plusNanos(passed + drift), moment);
    }
  }

  private final Duration precision;
  private @Nullable Bounds bounds;
  private long wallMillis;

  public StoreClock(Duration precision) {
    this.precision = precision;
  }

  /** Takes in the time that the store told during a call. */
  public synchronized Bounds observe(Instant told, long sentAt, long answeredAt) {
    Bounds read = new Bounds(told, told.plus(precision).plusNanos(answeredAt - sentAt), answeredAt);
    if (bounds != null) {
      Bounds known = bounds.movedTo(answeredAt);
      Instant earliest = Collections.max(List.of(known.earliest(), read.earliest()));
      Instant latest = Collections.min(List.of(known.latest(), read.latest()));
      if (!earliest.isAfter(latest)) {
        read = new Bounds(earliest, latest, answeredAt);
      }
    }
    bounds = read;
    wallMillis = System.currentTimeMillis();
    return read;
  }

  /** Returns the bounds if they are recent. The wall clock, too, since it counts a suspended VM. */
  public synchronized @Nullable Bounds recent(long now) {
    long wallAge = TimeUnit.MILLISECONDS.toNanos(Math.abs(System.currentTimeMillis() - wallMillis));
    return bounds != null && Math.max(now - bounds.at(), wallAge) < TRUSTED_FOR ? bounds : null;
  }
}
