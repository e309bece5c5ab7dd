package dev.soloist.internal.schedule;

import dev.soloist.LockStatus;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.internal.acquire.Purpose;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What the store's claims said of one schedule.
 *
 * @param last the newest run, under its own or a former name or id
 * @param running whether that run's holder is still there
 * @param full whether the job's lock has no room for another run
 */
record Claims(
    LockStatus status, @Nullable RunRecord last, boolean running, boolean full, boolean paused) {

  Instant newest() {
    return last == null ? Times.NONE : last.firing();
  }

  /** Returns the newest run if it ended without an outcome. A requested one is never repeated. */
  @Nullable RunRecord crashed() {
    return last != null
            && last.outcome() == Outcome.UNFINISHED
            && !running
            && !Purpose.isExtra(last.holderId())
        ? last
        : null;
  }
}
