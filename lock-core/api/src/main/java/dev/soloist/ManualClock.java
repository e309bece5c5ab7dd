package dev.soloist;

import static java.util.Objects.requireNonNull;

import dev.soloist.internal.time.ManualTimeline;
import dev.soloist.internal.time.Timeline;
import dev.soloist.spi.Settings;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;

/**
 * A clock that moves only when a test says so. Give it to a {@link MemoryLockStore} and to {@link
 * LockerBuilder#clock}: renewals, expiry, hold limits, waits and loss callbacks then follow it, and
 * what falls due has happened when a call to move it returns.
 */
public final class ManualClock extends Clock {
  final ManualTimeline timeline;
  private final Instant start;
  private final ZoneId zone;

  /** Makes a clock that stands at this time, in UTC. */
  public ManualClock(Instant start) {
    this(new ManualTimeline(), requireNonNull(start, "start"), ZoneOffset.UTC);
  }

  private ManualClock(ManualTimeline timeline, Instant start, ZoneId zone) {
    this.timeline = timeline;
    this.start = start;
    this.zone = zone;
  }

  /** Lets time pass as in a healthy process: leases are renewed on the way. */
  public void advance(Duration duration) {
    timeline.move(Settings.notNegative("duration", duration).toNanos(), false);
  }

  /** Lets time pass as in a frozen process: nothing is renewed until the end. */
  public void jump(Duration duration) {
    timeline.move(Settings.notNegative("duration", duration).toNanos(), true);
  }

  /**
   * Runs the task on the thread that moves this clock to that time. If the time has passed, that is
   * the next move, even one of zero.
   *
   * @return an action that cancels the task
   */
  public Runnable schedule(Instant time, Runnable task) {
    Duration due = Duration.between(start, time);
    Timeline.Alarm alarm =
        timeline.at(
            due.compareTo(Settings.FOREVER) > 0
                ? Timeline.NEVER
                : Math.max(timeline.now(), due.isNegative() ? 0 : due.toNanos()),
            requireNonNull(task, "task"));
    return () -> timeline.cancel(alarm);
  }

  @Override
  public Instant instant() {
    return start.plusNanos(timeline.now());
  }

  @Override
  public ZoneId getZone() {
    return zone;
  }

  /** Returns a view in another zone, which moves together with this clock. */
  @Override
  public ManualClock withZone(ZoneId zone) {
    return new ManualClock(timeline, start, zone);
  }

  /** Returns a view that is ahead by so much, and moves together with this clock. */
  ManualClock offset(Duration ahead) {
    return new ManualClock(timeline, start.plus(ahead), zone);
  }
}
