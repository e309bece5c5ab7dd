package dev.soloist.etcd;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.soloist.LockStoreException;
import io.etcd.jetcd.options.LeaseOption;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One of etcd's leases.
 *
 * @param until the {@link System#nanoTime} until which it surely lives, counted from before the
 *     request that granted it or kept it alive
 */
record EtcdLease(long id, long until) {

  /** Grants a lease that lasts at least this long. etcd counts whole seconds, and has a minimum. */
  static EtcdLease grant(Call call, Duration length) {
    long sent = System.nanoTime();
    var reply = call.ask(client -> client.getLeaseClient().grant(seconds(length)));
    return new EtcdLease(reply.getID(), sent + SECONDS.toNanos(reply.getTTL()));
  }

  /** Asks etcd how long a lease has left. Its answer is rounded down, so this adds a second. */
  static Duration mostLeft(Call call, long id) {
    long seconds =
        call.ask(client -> client.getLeaseClient().timeToLive(id, LeaseOption.DEFAULT)).getTTL();
    return Duration.ofSeconds(Math.max(0, seconds) + 1);
  }

  static long seconds(Duration length) {
    return Math.max(1, length.plusNanos(999_999_999).toSeconds());
  }

  /** Returns the lease with its new end, or null if a new one has to be granted. */
  @Nullable EtcdLease keepAlive(Call call) {
    long sent = System.nanoTime();
    try {
      long seconds = call.ask(client -> client.getLeaseClient().keepAliveOnce(id)).getTTL();
      return seconds > 0 ? new EtcdLease(id, sent + SECONDS.toNanos(seconds)) : null;
    } catch (LockStoreException e) {
      // jetcd logs in again for the grant or the transaction that follows, but not for this.
      if (Failure.isLeaseGone(e) || new Failure(e).isStaleLogin()) {
        return null;
      }
      throw e;
    }
  }

  /** Returns whether this is the same lease as the other, with a later end. */
  boolean outlasts(@Nullable EtcdLease other) {
    return other != null && other.id == id && until - other.until > 0;
  }

  /** Returns whether it lives for this long from the start of the call. */
  boolean covers(Call call, Duration length) {
    return until - call.start() >= length.toNanos();
  }

  /** Returns what is left of it from the start of the call, but no more than was asked for. */
  Duration validFor(Call call, Duration asked) {
    return covers(call, asked)
        ? asked
        : Duration.ofMillis(NANOSECONDS.toMillis(until - call.start()));
  }
}
