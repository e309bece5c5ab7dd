package dev.soloist.jobs;

import static java.util.Objects.requireNonNull;

import dev.soloist.Firing;
import dev.soloist.spi.Settings;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * When a job fires. Immutable. Its description and zone must be the same on every replica, and must
 * change when its times do: firings from before such a change are not made up for.
 */
public final class Schedule {
  private final String description;
  private final @Nullable ZoneId zone;
  private final @Nullable Function<Instant, Optional<Instant>> next;
  private final @Nullable Duration delay;
  private final String id;
  private final @Nullable String formerId;

  private Schedule(
      String description,
      @Nullable ZoneId zone,
      @Nullable Function<Instant, Optional<Instant>> next,
      @Nullable Duration delay,
      String id,
      @Nullable String formerId) {
    this.description = description;
    this.zone = zone;
    this.next = next;
    this.delay = delay;
    this.id = id;
    this.formerId = formerId;
  }

  private static Schedule make(
      String description,
      @Nullable ZoneId zone,
      @Nullable Function<Instant, Optional<Instant>> next,
      @Nullable Duration delay) {
    String id = Firing.at(Instant.EPOCH).schedule();
    return new Schedule(
        Settings.name("schedule description", description), zone, next, delay, id, null);
  }

  /**
   * Makes a schedule of any function, such as a cron library's.
   *
   * @param description for people, such as {@code cron 0 0 2 * * *}
   * @param zone the zone that the function follows, if any
   * @param next the first firing after an instant, which may lie in the past. It must depend on
   *     nothing else, and is called on any thread.
   */
  public static Schedule of(
      String description, @Nullable ZoneId zone, Function<Instant, Optional<Instant>> next) {
    return make(description, zone, requireNonNull(next, "next"), null);
  }

  /**
   * Fires once on each day of the zone. A time that daylight saving skips is moved on by the gap,
   * and of one that it repeats, the first counts.
   */
  public static Schedule daily(LocalTime time, ZoneId zone) {
    LocalTime exact = time.truncatedTo(ChronoUnit.MILLIS);
    return of(
        "daily at " + exact,
        requireNonNull(zone, "zone"),
        after -> {
          for (LocalDate day = LocalDate.ofInstant(after, zone).minusDays(1);
              ;
              day = day.plusDays(1)) {
            Instant firing = day.atTime(exact).atZone(zone).toInstant();
            if (firing.isAfter(after)) {
              return Optional.of(firing);
            }
          }
        });
  }

  /** Fires at each multiple of the period since the epoch. */
  public static Schedule fixedRate(Duration period) {
    Duration exact = Settings.positive("period", period).truncatedTo(ChronoUnit.MILLIS);
    return of("rate " + exact, null, after -> Firing.fixedRate(exact, after.plus(exact)).time());
  }

  /** Fires when the delay has passed since the last run ended, on any replica. */
  public static Schedule fixedDelay(Duration delay) {
    return make("delay " + Settings.notNegative("delay", delay), null, null, delay);
  }

  /**
   * Stands for times that only the scheduler knows, as those of a trigger with a state. Missed
   * firings can then be neither noticed nor made up for.
   */
  public static Schedule unpredictable(String description) {
    return make(description, null, null, null);
  }

  /** Returns this as one of a job's several schedules; see {@link Firing#withSchedule}. */
  public Schedule withId(String id) {
    return new Schedule(description, zone, next, delay, checked(id), formerId);
  }

  /**
   * Returns this with the id that it has on other replicas; see {@link Firing#withFormerSchedule}.
   */
  public Schedule withFormerId(String formerId) {
    return new Schedule(description, zone, next, delay, id, checked(formerId));
  }

  private static String checked(String id) {
    return Firing.at(Instant.EPOCH, id).schedule();
  }

  /** Returns the id under which its firings are claimed: {@code default} unless one was set. */
  public String id() {
    return id;
  }

  /** Returns it in words. */
  public String description() {
    return description;
  }

  /** Returns the zone that it follows, if any. */
  public Optional<ZoneId> zone() {
    return Optional.ofNullable(zone);
  }

  /** Returns the delay, if it is a fixed delay. */
  public Optional<Duration> delay() {
    return Optional.ofNullable(delay);
  }

  /** Returns whether {@link #next} knows its firings, which catching up needs. */
  public boolean isPredictable() {
    return next != null;
  }

  /** Returns the first firing after the instant; empty if none follows or it is not predictable. */
  public Optional<Instant> next(Instant after) {
    Optional<Instant> firing =
        next == null
            ? Optional.empty()
            : next.apply(after).map(time -> time.truncatedTo(ChronoUnit.MILLIS));
    if (firing.isPresent() && !firing.get().isAfter(after)) {
      throw new IllegalArgumentException(
          "The schedule %s names %s as the firing after %s. It must name a later millisecond."
              .formatted(Settings.quote(description), firing.get(), after));
    }
    return firing;
  }

  /** Returns this schedule's firing of a nominal time. A fixed delay ignores the time. */
  public Firing firing(Instant time) {
    Firing firing = (delay == null ? Firing.at(time) : Firing.fixedDelay(delay)).withSchedule(id);
    return formerId == null ? firing : firing.withFormerSchedule(formerId);
  }

  @Override
  public String toString() {
    return zone == null ? description : description + " (" + zone + ")";
  }
}
