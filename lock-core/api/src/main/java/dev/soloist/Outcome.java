package dev.soloist;

/** How a run of a job ended. */
public enum Outcome {
  /**
   * It is running, or it crashed or was cut off by a shutdown; {@link LockStatus#isRunning} tells
   * which.
   */
  UNFINISHED,
  /** It returned. */
  SUCCEEDED,
  /** It threw. */
  FAILED,
  /** Its lease ended before it did. */
  LOST
}
