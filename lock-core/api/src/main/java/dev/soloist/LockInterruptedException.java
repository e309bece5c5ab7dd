package dev.soloist;

import dev.soloist.spi.Settings;

/** The thread was interrupted while it waited for a lock. Its interrupt flag is still set. */
public final class LockInterruptedException extends LockException {
  private static final long serialVersionUID = 1L;

  LockInterruptedException(String name) {
    super("Interrupted while waiting for lock " + Settings.quote(name), new InterruptedException());
  }
}
