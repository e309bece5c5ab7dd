package dev.soloist;

import dev.soloist.spi.Settings;

/** A lease ended before its work did, so another holder may have run beside that work. */
public final class LockLostException extends LockException {
  private static final long serialVersionUID = 1L;

  private final String name;

  /** Makes one for a name, with the reason as a clause. */
  public LockLostException(String name, String reason) {
    super("Lock " + Settings.quote(name) + " is no longer held: " + reason);
    this.name = name;
  }

  /** Returns the lock's name. */
  public String name() {
    return name;
  }
}
