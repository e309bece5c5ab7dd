package dev.soloist;

/** What {@link Locker#withLock} and {@link Lease#complete} do when the lease was lost. */
public enum LossPolicy {
  /** Log the loss, and throw {@link LockLostException} when the work ends. The default. */
  THROW,
  /** Log the loss, and return the work's result. */
  LOG,
  /** Return the work's result, and log the loss only at debug level. */
  IGNORE
}
