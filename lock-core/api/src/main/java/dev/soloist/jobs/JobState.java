package dev.soloist.jobs;

/** How a job is doing. Where several apply, the first of these counts. */
public enum JobState {
  /** An operator has forgotten it, or no replica has declared it for a week. */
  RETIRED,
  /** An operator has paused it. */
  PAUSED,
  /** A firing has been unclaimed for longer than its {@code startWithin}. */
  OVERDUE,
  /**
   * The last attempt at its newest firing threw, crashed or lost its lease, or its record is
   * damaged.
   */
  FAILING,
  /** A run holds its lock. */
  RUNNING,
  /** None of the above. */
  OK;

  /** Returns whether the job is overdue or failing. */
  public boolean needsAttention() {
    return this == OVERDUE || this == FAILING;
  }
}
