package dev.soloist.jobs;

/** Which of the firings that nobody claimed, in a deploy, an outage or an overrun, run late. */
public enum CatchUp {
  /** None: they are logged, counted and recorded as missed. */
  NONE,
  /** Only the newest. */
  LATEST,
  /** Each of them, oldest first, and before any newer firing. */
  ALL
}
