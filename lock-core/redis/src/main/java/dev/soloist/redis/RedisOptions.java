package dev.soloist.redis;

import dev.soloist.spi.Settings;
import dev.soloist.spi.StoreUrl;
import java.time.Duration;

/**
 * The settings that a URL and the builder share.
 *
 * @param namespace keeps applications apart
 * @param timeout the limit of each wait within a call: for a connection, and for a reply
 * @param replicas how many replicas must confirm a grant or a renewal
 * @param connections the most connections in all, unless the servers need more
 */
record RedisOptions(String namespace, Duration timeout, int replicas, int connections) {
  static final int DEFAULT_CONNECTIONS = 8;

  /** One each for calls, renewals, releases and hints. */
  static final int MIN_CONNECTIONS = 4;

  RedisOptions {
    StoreUrl.checkNamespace(namespace);
    Settings.positive("timeout", timeout);
    if (replicas < 0) {
      throw new IllegalArgumentException("replicas must be 0 or more, but is " + replicas);
    }
    if (connections < MIN_CONNECTIONS) {
      throw new IllegalArgumentException(
          "connections must be at least " + MIN_CONNECTIONS + ", but is " + connections);
    }
  }

  /** Returns a limit for a socket or for WAIT, to both of which 0 means none. */
  static int millis(Duration limit) {
    return (int) Math.max(1, Math.min(limit.toMillis(), Integer.MAX_VALUE));
  }
}
