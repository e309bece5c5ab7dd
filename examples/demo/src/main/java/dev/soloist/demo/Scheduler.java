package dev.soloist.demo;

import dev.soloist.Locker;
import java.time.Clock;
import org.jspecify.annotations.Nullable;

/** How a replica schedules the job with one scheduler library. */
interface Scheduler {

  /**
   * Starts to run the job at every whole second of the clock, until the result is closed.
   *
   * @param locker what guards the job, or null to run it unguarded
   */
  AutoCloseable start(Job job, Clock clock, @Nullable Locker locker) throws Exception;
}
