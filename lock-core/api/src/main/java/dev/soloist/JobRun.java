package dev.soloist;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One replica's answer from {@link JobGuard#begin}. Unless it was {@link #skipped}, it holds a
 * renewed lease, and every path must end in {@link #execute}, {@link #finish} or {@link #giveBack}.
 * Any thread may call these; the first call counts.
 */
public interface JobRun {

  /** Returns why the job must not run here, or empty if it must. */
  Optional<JobResult> skipped();

  /**
   * Returns the lease, which the job's thread should {@linkplain Lease#enter enter}.
   *
   * @throws IllegalStateException if the firing was skipped
   */
  Lease lease();

  /**
   * Returns whether a loss of the lease interrupts the job's thread. A scheduler that has its own
   * way to stop a job should then use that as well. False if the firing was skipped.
   */
  boolean interruptsOnLoss();

  /**
   * Runs the task inside the lease and finishes. If the firing was skipped, only says why.
   *
   * @throws LockLostException if the lease is already gone; the task has not run
   */
  <E extends Throwable> JobResult execute(JobTask<E> task) throws E;

  /**
   * Records the outcome and releases the lock. It does not throw.
   *
   * @param failure what the job threw, or null if it succeeded
   */
  JobResult finish(@Nullable Throwable failure);

  /**
   * Releases the lock and the claim of a job that never started, for another replica to take. Does
   * nothing once {@link #execute} has been called.
   */
  void giveBack();
}
