package dev.soloist.spring.scheduling;

import dev.soloist.jobs.Schedule;
import java.time.Clock;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TriggerContext;

/** A schedule whose firings have nominal times on which replicas agree. */
interface Timetable {

  /** Returns the tick after the previous one, or null if there is none. */
  @Nullable Tick next(TriggerContext context, @Nullable Tick previous);

  /** Says which schedule this is, in words that are the same on every replica. */
  String description();

  /**
   * Returns the same times for the registry.
   *
   * @param clock the scheduler's
   * @param mayReplay whether a custom trigger may be asked about other times than the next
   */
  Schedule schedule(Clock clock, boolean mayReplay);

  /** Returns from when this replica fires the job, given its first tick. */
  Instant startOf(Tick first, Instant now);

  /**
   * One firing.
   *
   * @param due when this replica contends for it
   */
  record Tick(Instant nominal, Instant due) {}
}
