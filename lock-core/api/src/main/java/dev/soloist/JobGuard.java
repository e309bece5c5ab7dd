package dev.soloist;

import java.time.Clock;
import java.time.Duration;

/**
 * Runs a job on one replica, once per firing. Every replica calls it for every firing; the store
 * lets one of them claim the firing and take the job's lock, in one atomic step.
 *
 * <p>If the store fails, the job does not run and the call throws {@link LockStoreException}.
 */
public interface JobGuard {

  /** Returns the locker's guard. */
  static JobGuard of(Locker locker) {
    return locker.jobs();
  }

  /** As {@link #run(String, Firing, JobOptions, JobTask)}, with default options. */
  default <E extends Throwable> JobResult run(String name, Firing firing, JobTask<E> task)
      throws E {
    return run(name, firing, JobOptions.defaults(), task);
  }

  /**
   * Runs the task on this thread if this replica wins the firing. The task's own exception reaches
   * the caller unchanged. A rerun after a crash runs the task on a thread of its own.
   */
  <E extends Throwable> JobResult run(
      String name, Firing firing, JobOptions options, JobTask<E> task) throws E;

  /**
   * Contends for a firing, for a scheduler that calls back before and after the job.
   *
   * @throws IllegalArgumentException if the options ask for reruns, which need the other overload
   */
  JobRun begin(String name, Firing firing, JobOptions options);

  /**
   * Contends for a firing, and stands by if another replica has it and the options ask for reruns.
   *
   * @param rerun called at most once, on the locker's thread, when that replica has crashed. It
   *     must hand the job to the scheduler without blocking, to call this method again with the
   *     same arguments.
   */
  JobRun begin(String name, Firing firing, JobOptions options, Runnable rerun);

  /**
   * Checks a job's name and options without asking the store, so that a mistake shows at start-up.
   *
   * @throws IllegalArgumentException if {@code run} would refuse them
   */
  void validate(String name, JobOptions options);

  /** Returns the locker's wall clock. */
  Clock clock();

  /**
   * Returns how long a running job is given at a shutdown; see {@link LockerBuilder#drainTimeout}.
   */
  Duration drainTimeout();
}
