package dev.soloist.spi;

import dev.soloist.LockMode;
import dev.soloist.Owner;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A request for a lock. Durations are whole milliseconds.
 *
 * @param name the lock's name
 * @param holderId unique to this request, and the same while it waits or is retried; at most 40
 *     lower-case ASCII letters, digits and hyphens
 * @param mode how to hold the name
 * @param owner who asks
 * @param lease how long the holder lives without a renewal
 * @param minHold how long the name stays taken even if the holder dies; often zero
 * @param waiting whether the caller asks again if refused, so that it may be given a place in line
 * @param claim the firing to claim with the lock, for a job
 */
public record AcquireRequest(
    String name,
    String holderId,
    LockMode mode,
    Owner owner,
    Duration lease,
    Duration minHold,
    boolean waiting,
    @Nullable Claim claim) {

  /** Returns the time to live in a store that expires holders: the lease, or a longer minimum. */
  public Duration timeToLive() {
    return minHold.compareTo(lease) > 0 ? minHold : lease;
  }
}
