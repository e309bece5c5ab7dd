package dev.soloist.shedlock;

import dev.soloist.Lease;
import dev.soloist.LockLostException;
import dev.soloist.LockStoreException;
import dev.soloist.spi.Settings;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import net.javacrumbs.shedlock.core.SimpleLock;
import org.jspecify.annotations.Nullable;

/**
 * ShedLock's handle on a lease. Unlike {@code AbstractSimpleLock} it stays valid after an extension
 * fails, since ShedLock's executor and keep-alive still unlock it then.
 */
final class HeldLock implements SimpleLock {
  private final String name;
  private final Lease lease;
  private final Lease.Scope scope;
  // A keep-alive extends on a thread of its own.
  private final Lock guard = new ReentrantLock();
  private @Nullable SimpleLock old;
  private boolean oldExpired;
  private boolean valid = true;

  private HeldLock(String name, Lease lease, Lease.Scope scope, @Nullable SimpleLock old) {
    this.name = name;
    this.lease = lease;
    this.scope = scope;
    this.old = old;
  }

  /** Puts this thread under the lease until the lock, or an extension of it, is unlocked. */
  static SimpleLock enter(String name, Lease lease, @Nullable SimpleLock old) {
    return new HeldLock(name, lease, lease.enter(), old);
  }

  @Override
  public void unlock() {
    guard.lock();
    try {
      requireValid();
      valid = false;
      try (lease) {
        // First, as it clears an interrupt from a loss, which could fail the old provider's call.
        scope.close();
        if (old != null) {
          old.unlock();
        }
      }
    } finally {
      guard.unlock();
    }
  }

  @Override
  public Optional<SimpleLock> extend(Duration lockAtMostFor, Duration lockAtLeastFor) {
    guard.lock();
    try {
      requireValid();
      if (!lease.isHeld() || !extendOld(lockAtMostFor, lockAtLeastFor)) {
        return Optional.empty();
      }
      lease.restartHoldLimits(lockAtLeastFor, lockAtMostFor);
      valid = false;
      return Optional.of(new HeldLock(name, lease, scope, old));
    } catch (LockLostException e) {
      return Optional.empty();
    } catch (LockStoreException e) {
      throw SoloistLockProvider.failure("extend", name, e);
    } finally {
      guard.unlock();
    }
  }

  /** Whatever the answer, it ends the old provider's handle. */
  private boolean extendOld(Duration lockAtMostFor, Duration lockAtLeastFor) {
    if (old != null) {
      old = old.extend(lockAtMostFor, lockAtLeastFor).orElse(null);
      oldExpired = old == null;
    }
    return !oldExpired;
  }

  private void requireValid() {
    if (!valid) {
      throw new IllegalStateException(
          "Lock "
              + Settings.quote(name)
              + " was already unlocked or extended; after an extension, use the lock that it returned");
    }
  }

  @Override
  public String toString() {
    return lease.toString();
  }
}
