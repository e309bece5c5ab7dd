package dev.soloist.spi;

import java.time.Duration;

/**
 * A request to prolong one holder. Durations are whole milliseconds.
 *
 * @param name the lock's name
 * @param holderId the holder
 * @param lease how long, from now, the holder lives without another renewal
 * @param minHold how long, from now, the name stays taken even if the holder dies; often zero
 */
public record Renewal(String name, String holderId, Duration lease, Duration minHold) {

  /** Returns the time to live in a store that expires holders: the lease, or a longer minimum. */
  public Duration timeToLive() {
    return minHold.compareTo(lease) > 0 ? minHold : lease;
  }
}
