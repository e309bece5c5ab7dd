package dev.soloist.spring.scheduling;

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
   * One firing.
   *
   * @param due when this replica contends for it
   */
  record Tick(Instant nominal, Instant due) {}
}
