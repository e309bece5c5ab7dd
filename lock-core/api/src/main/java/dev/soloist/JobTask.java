package dev.soloist;

/**
 * The body of a job.
 *
 * @param <E> what it may throw
 */
@FunctionalInterface
public interface JobTask<E extends Throwable> {
  /** Does the work. The caller releases the lease afterwards. */
  void run(Lease lease) throws E;
}
