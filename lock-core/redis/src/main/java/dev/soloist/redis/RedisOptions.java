package dev.soloist.redis;

import dev.soloist.spi.Settings;
import dev.soloist.spi.StoreUrl;
import java.time.Duration;
import java.util.OptionalInt;

/**
 * The settings that a URL and the builder share.
 *
 * @param namespace keeps applications apart
 * @param timeout the limit of each wait within a call: for a connection, and for a reply
 * @param replicas how many replicas must confirm a grant or a renewal; empty for all live ones
 * @param connections the most connections in all, unless the servers need more
 * @param maxHoldBack the longest that grants are held back after data loss
 */
record RedisOptions(
    String namespace,
    Duration timeout,
    OptionalInt replicas,
    int connections,
    Duration maxHoldBack) {
  static final int DEFAULT_CONNECTIONS = 8;

  /** One each for calls, renewals, releases and hints. */
  static final int MIN_CONNECTIONS = 4;

  RedisOptions {
    StoreUrl.checkNamespace(namespace);
    Settings.positive("timeout", timeout);
    Settings.notNegative("max-hold-back", maxHoldBack);
    if (replicas.orElse(0) < 0) {
      throw new IllegalArgumentException(
          "replicas must be 0 or more, but is " + replicas.getAsInt());
    }
    if (connections < MIN_CONNECTIONS) {
      throw new IllegalArgumentException(
          "connections must be at least " + MIN_CONNECTIONS + ", but is " + connections);
    }
  }

  /** Returns whether locks and claims are restored, and grants held back, after data loss. */
  boolean recovers() {
    return !maxHoldBack.isZero();
  }

  /** Returns a limit for a socket or for WAIT, to both of which 0 means none. */
  static int millis(Duration limit) {
    return (int) Math.max(1, Math.min(limit.toMillis(), Integer.MAX_VALUE));
  }
}
