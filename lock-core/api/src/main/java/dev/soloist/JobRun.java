package dev.soloist;

import dev.soloist.internal.lease.LeaseScope;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One replica's answer from {@link JobGuard#begin}. Unless it was {@link #skipped}, it holds a
 * renewed lease, and every path must end in {@link #execute}, {@link #finish}, {@link #skip} or
 * {@link #giveBack}. Any thread may call these; the first call counts.
 */
public interface JobRun {

  /** Returns the innermost run whose lease this thread has {@linkplain Lease#enter entered}. */
  static Optional<JobRun> current() {
    return LeaseScope.currentRun();
  }

  /** Returns why the job must not run here, or empty if it must. */
  Optional<JobResult> skipped();

  /**
   * Returns the lease, which the job's thread enters with {@link #start}.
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
   * Enters the lease, for a scheduler that runs the job itself and then calls {@link #finish}.
   *
   * @throws LockLostException if the lease is already gone. The job must not run, and its claim has
   *     been given back. Only a job with several attempts that reached its maximum hold stays
   *     recorded as lost, since it might have run without this call.
   * @throws IllegalStateException if the firing was skipped, or the run has started before
   */
  Lease.Scope start();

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
   * nothing once {@link #start} or {@link #execute} has been called.
   */
  void giveBack();

  /**
   * Says that the job's body did not run and will not, because something else keeps it {@linkplain
   * SkipReason#BUSY busy}. It may be called from inside the run. The lock and the claim are given
   * back, and the run's result is a skip.
   *
   * @param why a clause for the log
   */
  void skip(String why);

  /**
   * Says that a shutdown is about to interrupt or abandon the job. However it then ends, the run
   * stays {@linkplain Outcome#UNFINISHED unfinished}, as after a crash, so {@linkplain
   * JobOptions#withMaxAttempts maxAttempts} repeats it.
   */
  void cutOff();

  /** Notes, for the history, the exit code of a job that is a command. Call it before the end. */
  void noteExitCode(int code);
}
