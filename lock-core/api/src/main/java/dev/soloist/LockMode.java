package dev.soloist;

import dev.soloist.spi.Settings;

/**
 * How many may hold a name at once. Holders of different kinds exclude each other.
 *
 * @param kind the kind of lock
 * @param limit the most holders at once
 */
public record LockMode(Kind kind, int limit) {
  /** One holder. */
  public static final LockMode EXCLUSIVE = new LockMode(Kind.EXCLUSIVE, 1);

  /** Any number of holders, who let a waiting exclusive holder go first. */
  public static final LockMode SHARED = new LockMode(Kind.SHARED, Integer.MAX_VALUE);

  private static final String PERMITS_PREFIX = "permits:";

  /** The kinds of lock. */
  public enum Kind {
    /** A mutex, or the writer of a read-write lock. */
    EXCLUSIVE,
    /** A reader. */
    SHARED,
    /** A semaphore. */
    PERMITS
  }

  /** Checks the limit. */
  public LockMode {
    if (limit < 1) {
      throw new IllegalArgumentException("permits must be at least 1, but is " + limit);
    }
  }

  /** Returns the mode with at most this many holders. */
  public static LockMode permits(int permits) {
    return new LockMode(Kind.PERMITS, permits);
  }

  /**
   * Reads what {@link #toString} wrote.
   *
   * @throws IllegalArgumentException if the text is anything else
   */
  public static LockMode parse(String text) {
    if (text.startsWith(PERMITS_PREFIX)) {
      return permits(Integer.parseInt(text.substring(PERMITS_PREFIX.length())));
    }
    return switch (text) {
      case "exclusive" -> EXCLUSIVE;
      case "shared" -> SHARED;
      default -> throw new IllegalArgumentException("unknown lock mode " + Settings.quote(text));
    };
  }

  /** Returns the stored form: {@code exclusive}, {@code shared} or {@code permits:3}. */
  @Override
  public String toString() {
    return switch (kind) {
      case EXCLUSIVE -> "exclusive";
      case SHARED -> "shared";
      case PERMITS -> PERMITS_PREFIX + limit;
    };
  }
}
