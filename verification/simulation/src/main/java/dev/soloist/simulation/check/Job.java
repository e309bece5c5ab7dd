package dev.soloist.simulation.check;

import dev.soloist.JobOptions;
import dev.soloist.jobs.CatchUp;
import dev.soloist.jobs.Schedule;
import dev.soloist.jobs.ScheduledJob;
import java.time.Duration;

/**
 * A job of the workload.
 *
 * @param period its rate, or its delay
 */
public record Job(
    String name,
    Duration period,
    boolean fixedDelay,
    CatchUp catchUp,
    int retries,
    int maxAttempts,
    boolean spread) {
  /** The lease of every job and lock. */
  public static final Duration LEASE = Duration.ofSeconds(6);

  public static final Duration RETRY_BACKOFF = Duration.ofSeconds(2);

  public ScheduledJob scheduled() {
    return ScheduledJob.of(
        name,
        fixedDelay ? Schedule.fixedDelay(period) : Schedule.fixedRate(period),
        JobOptions.defaults()
            .withLease(LEASE)
            .withCatchUp(catchUp)
            .withRetries(retries)
            .withRetryBackoff(RETRY_BACKOFF)
            .withMaxAttempts(maxAttempts)
            .withSpread(spread));
  }
}
