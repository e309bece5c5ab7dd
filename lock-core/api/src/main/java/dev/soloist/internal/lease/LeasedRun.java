package dev.soloist.internal.lease;

import dev.soloist.JobRun;

/** A job's run, as its lease sees it. The run ends the lease, since it knows what to record. */
public interface LeasedRun extends JobRun {

  int attempt();

  /** The job's own code closed the lease. */
  void onClose();

  /** The lease was lost, and must be released now even if the job goes on. */
  void onAbandon();
}
