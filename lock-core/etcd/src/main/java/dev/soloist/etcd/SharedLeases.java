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
 * for waiters. A lease is kept alive only when a call needs it, so one that nobody uses expires.
 */
final class SharedLeases {
  /** How much of a lease a new key may find used up, so that a burst needs one keep-alive. */
  private static final Duration MAX_SLACK = Duration.ofMillis(100);

  private final Map<Long, Slot> holders = new ConcurrentHashMap<>();
  private final Slot waiters = new Slot(LockStore.WAITER_PATIENCE);
  private final Orphans orphans;

  SharedLeases(Orphans orphans) {
    this.orphans = orphans;
  }

  /** Returns the lease for a new holder, with nearly all of its length left. */
  EtcdLease forGrant(Call call, AcquireRequest request) {
    // Duration.dividedBy works in BigDecimal, which showed in the profile of an acquire.
    Duration slack =
        Duration.ofMillis(Math.min(MAX_SLACK.toMillis(), request.lease().toMillis() / 20));
    Duration needed = Collections.max(List.of(request.lease().minus(slack), request.minHold()));
    return needsOwnLease(request.lease(), needed)
        ? EtcdLease.grant(call, needed)
        : slot(request.lease()).refreshInTurn(call, needed);
  }

  /** Returns a lease that has all of the renewal's time left, without waiting for another call. */
  EtcdLease forRenewal(Call call, Renewal renewal) {
    Duration needed = renewal.timeToLive();
    return needsOwnLease(renewal.lease(), needed)
        ? EtcdLease.grant(call, needed)
        : slot(renewal.lease()).refresh(call, needed);
  }

  EtcdLease forWaiter(Call call) {
    return waiters.refreshInTurn(call, LockStore.WAITER_PATIENCE.minus(MAX_SLACK));
  }

  /**
   * Stops using a lease, so that it expires with any key that a late transaction puts on it. The
   * keys that are wanted move to its successor when they are next renewed.
   */
  void retire(EtcdLease lease) {
    waiters.retire(lease);
    holders.values().forEach(slot -> slot.retire(lease));
  }

  /** A minimum hold beyond the lease must outlive the process, and not be prolonged by others. */
  private static boolean needsOwnLease(Duration length, Duration needed) {
    return needed.compareTo(length) > 0;
  }

  private Slot slot(Duration length) {
    long seconds = EtcdLease.seconds(length);
    Slot slot = holders.get(seconds);
    if (slot == null) {
      holders.values().removeIf(Slot::hasExpired);
      slot = holders.computeIfAbsent(seconds, key -> new Slot(Duration.ofSeconds(key)));
    }
    return slot;
  }

  private final class Slot {
    private final Duration length;
    private final AtomicReference<@Nullable EtcdLease> current = new AtomicReference<>();
    private final ReentrantLock refreshing = new ReentrantLock();

    /** The {@link System#nanoTime} of the latest check for orphans, which may be yet to come. */
    private long checkAt = System.nanoTime();

    Slot(Duration length) {
      this.length = length;
    }

    /** Lets a burst of requests share one keep-alive. */
    EtcdLease refreshInTurn(Call call, Duration needed) {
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

    /** If two calls each grant a lease, the keys on the one that is dropped move when renewed. */
    EtcdLease refresh(Call call, Duration needed) {
      EtcdLease old = current.get();
      if (old != null && old.covers(call, needed)) {
        return old;
      }
      EtcdLease kept = old == null || hasExpired() ? null : old.keepAlive(call);
      if (kept != null && adopt(kept)) {
        checkForOrphans();
        return kept;
      }
      EtcdLease fresh = EtcdLease.grant(call, length);
      current.set(fresh);
      return fresh;
    }

    /** Returns false if the lease was retired or replaced meanwhile. */
    private boolean adopt(EtcdLease kept) {
      EtcdLease now = current.updateAndGet(old -> kept.outlasts(old) ? kept : old);
      return now != null && now.id() == kept.id();
    }

    /** Sees that a check follows each keep-alive, with at most three in the length of a lease. */
    private synchronized void checkForOrphans() {
      long now = System.nanoTime();
      if (checkAt - now <= 0) {
        long delay = Math.max(0, length.toNanos() / 3 - (now - checkAt));
        checkAt = now + delay;
        orphans.checkLater(Duration.ofNanos(delay), current::get);
      }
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
