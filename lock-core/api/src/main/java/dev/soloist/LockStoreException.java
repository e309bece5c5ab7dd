package dev.soloist;

import org.jspecify.annotations.Nullable;

/** The store failed, or could not be reached. It says nothing about who holds a lock. */
public final class LockStoreException extends LockException {
  private static final long serialVersionUID = 1L;

  private final boolean inDoubt;

  /** Makes one for a step that may or may not have taken effect, as when a reply is lost. */
  public LockStoreException(String message, @Nullable Throwable cause) {
    this(message, cause, true);
  }

  private LockStoreException(String message, @Nullable Throwable cause, boolean inDoubt) {
    super(message, cause);
    this.inDoubt = inDoubt;
  }

  /**
   * Makes one for a step that surely changed nothing: no connection, a wrong password, a missing
   * privilege, a damaged record.
   */
  public static LockStoreException refused(String message, @Nullable Throwable cause) {
    return new LockStoreException(message, cause, false);
  }

  /** Returns whether the step may have taken effect. The locker has then arranged to undo it. */
  public boolean isInDoubt() {
    return inDoubt;
  }
}
