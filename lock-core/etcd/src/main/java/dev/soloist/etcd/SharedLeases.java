package dev.soloist.etcd;

import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Renewal;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The leases that a store's keys share: one for the holders of each whole-second length, and one
 * for waiters. Nothing runs in the background. A lease is kept alive when a call needs it, so one
 * that nobody uses expires.
 */
final class SharedLeases {
  /** How much of a lease a new key may find used up, so that a burst needs one keep-alive. */
  private static final Duration MAX_SLACK = Duration.ofMillis(100);

  private final Map<Long, Slot> holders = new ConcurrentHashMap<>();
  private final Slot waiters = new Slot(LockStore.WAITER_PATIENCE);

  /** Returns the lease for a new holder, with nearly all of its length left. */
  EtcdLease forGrant(Call call, AcquireRequest request) {
    // Duration.dividedBy works in BigDecimal, which showed in the profile of an acquire.
    Duration slack =
        Duration.ofMillis(Math.min(MAX_SLACK.toMillis(), request.lease().toMillis() / 20));
    Duration needed = Collections.max(List.of(request.lease().minus(slack), request.minHold()));
    return forHolder(call, request.lease(), needed);
  }

  /** Returns a lease that has all of the renewal's time left. */
  EtcdLease forRenewal(Call call, Renewal renewal) {
    return forHolder(call, renewal.lease(), renewal.timeToLive());
  }

  EtcdLease forWaiter(Call call) {
    return waiters.get(call, LockStore.WAITER_PATIENCE.minus(MAX_SLACK));
  }

  /**
   * Stops using a lease, so that it expires with any key that a late transaction puts on it. The
   * keys that are wanted move to its successor when they are next renewed.
   */
  void retire(EtcdLease lease) {
    waiters.retire(lease);
    holders.values().forEach(slot -> slot.retire(lease));
  }

  private EtcdLease forHolder(Call call, Duration length, Duration needed) {
    // A minimum hold beyond the lease must outlive the process, and not be prolonged by others.
    if (needed.compareTo(length) > 0) {
      return EtcdLease.grant(call, needed);
    }
    long seconds = EtcdLease.seconds(length);
    Slot slot = holders.get(seconds);
    if (slot == null) {
      holders.values().removeIf(Slot::hasExpired);
      slot = holders.computeIfAbsent(seconds, key -> new Slot(Duration.ofSeconds(key)));
    }
    return slot.get(call, needed);
  }

  private static final class Slot {
    private final Duration length;
    private final AtomicReference<@Nullable EtcdLease> current = new AtomicReference<>();
    private final ReentrantLock refreshing = new ReentrantLock();

    Slot(Duration length) {
      this.length = length;
    }

    EtcdLease get(Call call, Duration needed) {
      EtcdLease lease = current.get();
      if (lease != null && lease.covers(call, needed)) {
        return lease;
      }
      call.lock(refreshing);
      try {
        return refresh(call, needed);
      } finally {
        refreshing.unlock();
      }
    }

    private EtcdLease refresh(Call call, Duration needed) {
      EtcdLease old = current.get();
      if (old != null && old.covers(call, needed)) {
        return old;
      }
      EtcdLease kept = old == null || hasExpired() ? null : old.keepAlive(call);
      // The exchange fails if the lease was retired meanwhile.
      if (kept != null && current.compareAndSet(old, kept)) {
        return kept;
      }
      EtcdLease fresh = EtcdLease.grant(call, length);
      current.set(fresh);
      return fresh;
    }

    void retire(EtcdLease lease) {
      current.updateAndGet(now -> now != null && now.id() == lease.id() ? null : now);
    }

    boolean hasExpired() {
      EtcdLease lease = current.get();
      return lease != null && lease.until() - System.nanoTime() <= 0;
    }
  }
}
