package dev.soloist.internal.lease;

/**
 * Why a lease ended before it was closed.
 *
 * @param reason a clause for messages
 */
public record Loss(Kind kind, String reason) {
  static final Loss GONE =
      new Loss(
          Kind.GONE,
          "the store no longer has it (a forced release, an ended session, or lost data)");
  static final Loss SHUTDOWN = new Loss(Kind.SHUTDOWN, "the locker was closed");

  public enum Kind {
    /** The store may already have granted the lock to another. */
    GONE,
    /** The store keeps the lock for a short while yet. */
    EXPIRED,
    /** The drain time is over. */
    SHUTDOWN
  }

  static Loss expired(String reason) {
    return new Loss(Kind.EXPIRED, reason);
  }
}
