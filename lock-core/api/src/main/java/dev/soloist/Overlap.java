package dev.soloist;

/** What a firing does while an earlier run of its job still holds the lock. */
public enum Overlap {
  /** It is skipped as busy, and stays unclaimed. The default. */
  SKIP,
  /** It waits for the earlier run, for as long as {@link JobOptions#withWait} says. */
  WAIT,
  /** It runs beside the earlier run. Each firing still runs once. */
  ALLOW
}
