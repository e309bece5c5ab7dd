package dev.soloist;

import org.jspecify.annotations.Nullable;

/** The root of Soloist's exceptions. Thrown itself for a misuse, such as a closed locker. */
public class LockException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Makes one with a message that gives the cause and the next step. */
  public LockException(String message) {
    super(message);
  }

  /** Makes one with a message and the failure behind it. */
  public LockException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
