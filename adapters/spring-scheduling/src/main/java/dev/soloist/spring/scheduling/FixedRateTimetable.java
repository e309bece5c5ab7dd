package dev.soloist.spring.scheduling;

import dev.soloist.Firing;
import dev.soloist.jobs.Schedule;
import dev.soloist.spi.Settings;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TriggerContext;

/**
 * Ticks that count from the epoch, whenever the replica started. Each follows from the one before,
 * not from the time at which a thread woke up, so jitter can neither drop nor repeat one.
 */
record FixedRateTimetable(Instant start, Duration period) implements Timetable {
  /** Spring catches up on late ticks. The limit keeps a jump of the clock from causing a flood. */
  private static final Duration CATCH_UP = Duration.ofMinutes(1);

  FixedRateTimetable {
    period = Settings.positive("The fixed rate", period).truncatedTo(ChronoUnit.MILLIS);
  }

  @Override
  public Tick next(TriggerContext context, @Nullable Tick previous) {
    Instant now = context.getClock().instant();
    if (previous == null) {
      Instant due = later(start, now);
      return new Tick(tickAt(due), due);
    }
    Instant tick = later(previous.nominal().plus(period), tickAt(now.minus(CATCH_UP)));
    return new Tick(tick, tick);
  }

  @Override
  public String description() {
    return Descriptions.ofRate(period);
  }

  @Override
  public Schedule schedule(Clock clock, boolean mayReplay) {
    return Schedule.fixedRate(period);
  }

  @Override
  public Instant startOf(Tick first, Instant now) {
    return first.due();
  }

  private Instant tickAt(Instant time) {
    return Firing.fixedRate(period, time).time().orElseThrow();
  }

  private static Instant later(Instant one, Instant other) {
    return one.isAfter(other) ? one : other;
  }
}
