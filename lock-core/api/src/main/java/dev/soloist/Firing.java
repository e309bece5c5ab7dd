package dev.soloist;

import dev.soloist.spi.Settings;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Which occurrence of a job a replica is about to run. Replicas that mean the same occurrence must
 * make equal firings, so a firing comes from the schedule, never from the time of the call.
 */
public final class Firing {
  private static final String DEFAULT_SCHEDULE = "default";
  private static final String MANUAL_SCHEDULE = "manual";
  private static final Firing MANUAL = new Firing(MANUAL_SCHEDULE, null, Duration.ZERO);

  private final String schedule;
  private final @Nullable Instant time;
  final Duration delay;
  final @Nullable String formerSchedule;

  private Firing(String schedule, @Nullable Instant time, Duration delay) {
    this(schedule, time, delay, null);
  }

  private Firing(
      String schedule, @Nullable Instant time, Duration delay, @Nullable String formerSchedule) {
    this.formerSchedule = formerSchedule;
    this.schedule = schedule;
    this.time = time;
    this.delay = delay;
  }

  /** Returns the firing that is due at this nominal time, to the millisecond. */
  public static Firing at(Instant time) {
    return new Firing(DEFAULT_SCHEDULE, time.truncatedTo(ChronoUnit.MILLIS), Duration.ZERO);
  }

  /** Returns the firing of one of a job's several schedules; see {@link #withSchedule}. */
  public static Firing at(Instant time, String schedule) {
    return at(time).withSchedule(schedule);
  }

  /** Returns the newest tick, at or before now, of a rate whose ticks count from the epoch. */
  public static Firing fixedRate(Duration period, Instant now) {
    long millis = Settings.positive("period", period).toMillis();
    return at(Instant.ofEpochMilli(Math.floorDiv(now.toEpochMilli(), millis) * millis));
  }

  /**
   * Returns a firing that is due once the delay has passed since the last run finished, on any
   * replica. After a crash the delay counts from that run's start.
   */
  public static Firing fixedDelay(Duration delay) {
    return new Firing(DEFAULT_SCHEDULE, null, Settings.notNegative("delay", delay));
  }

  /** Returns a run outside any schedule. It takes the job's lock, and claims no firing. */
  public static Firing manual() {
    return MANUAL;
  }

  /**
   * Returns this firing on one of a job's several schedules, each of which has its own claims.
   *
   * @param schedule an id that is the same on every replica, such as the cron expression
   */
  public Firing withSchedule(String schedule) {
    return new Firing(checked(schedule), time, delay, formerSchedule);
  }

  /**
   * Returns this firing, to be claimed also under the id that its schedule has on other replicas,
   * such as {@code default} where the job has no other schedule yet. Those replicas then never
   * repeat it. Schedules that share a former id do not hold each other back.
   */
  public Firing withFormerSchedule(String schedule) {
    return new Firing(this.schedule, time, delay, checked(schedule));
  }

  private String checked(String schedule) {
    if (isManual() || schedule.equals(MANUAL_SCHEDULE)) {
      throw new IllegalArgumentException(
          "A manual run has no schedule, and no schedule may be called 'manual'");
    }
    return Settings.name("schedule id", schedule);
  }

  /** Returns the schedule's id: {@code default} unless one was set, or {@code manual}. */
  public String schedule() {
    return schedule;
  }

  /** Returns the nominal time; empty for a fixed delay and for a manual run. */
  public Optional<Instant> time() {
    return Optional.ofNullable(time);
  }

  private boolean isManual() {
    return schedule.equals(MANUAL_SCHEDULE);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Firing that
        && schedule.equals(that.schedule)
        && Objects.equals(time, that.time)
        && delay.equals(that.delay);
  }

  @Override
  public int hashCode() {
    return Objects.hash(schedule, time, delay);
  }

  @Override
  public String toString() {
    if (isManual()) {
      return "manual run";
    }
    String when = time != null ? time.toString() : "after " + delay;
    return schedule.equals(DEFAULT_SCHEDULE) ? when : when + " of " + schedule;
  }
}
