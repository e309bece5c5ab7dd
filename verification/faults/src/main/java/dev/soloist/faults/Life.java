package dev.soloist.faults;

import java.util.NavigableMap;

/**
 * One process of a replica, from its first contact with the store to its last line.
 *
 * @param skewMillis how far its wall clock was ahead
 * @param beats the machine's runnable threads at each heartbeat
 */
record Life(
    String name,
    int replica,
    long skewMillis,
    boolean isRelease1,
    long ready,
    long last,
    NavigableMap<Long, Long> beats) {
  /** Skews are whole seconds, and the measurement has some noise. */
  boolean isSkewed() {
    return Math.abs(skewMillis) > 500;
  }
}
