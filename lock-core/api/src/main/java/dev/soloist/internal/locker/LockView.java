package dev.soloist.internal.locker;

import dev.soloist.Lease;
import dev.soloist.LockBusyException;
import dev.soloist.LockInterruptedException;
import dev.soloist.LockOptions;
import dev.soloist.spi.Settings;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/** A name as a {@link Lock}, on top of reentrant leases. */
final class LockView implements Lock {

  /** The leases that threads hold through any view of one locker, innermost first. */
  static final class Holds {
    private final Map<Key, Deque<Hold>> stacks = new ConcurrentHashMap<>();
  }

  private record Key(Thread thread, String name) {}

  /** Between lock and unlock, a thread works under the lease. */
  private record Hold(Lease lease, Lease.Scope scope) {}

  private final DefaultLocker locker;
  private final String name;
  private final LockOptions options;
  private final Map<Key, Deque<Hold>> stacks;

  LockView(DefaultLocker locker, String name, LockOptions options, Holds holds) {
    this.locker = locker;
    this.name = name;
    this.options = options;
    this.stacks = holds.stacks;
  }

  @Override
  public void lock() {
    boolean interrupted = false;
    try {
      while (true) {
        try {
          lockInterruptibly();
          return;
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  public void lockInterruptibly() throws InterruptedException {
    if (!tryLock(Long.MAX_VALUE, TimeUnit.NANOSECONDS)) {
      throw new LockBusyException(name, null);
    }
  }

  @Override
  public boolean tryLock() {
    return take(Duration.ZERO);
  }

  @Override
  public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
    try {
      if (!Thread.interrupted()) {
        return take(Duration.ofNanos(Math.max(0, unit.toNanos(time))));
      }
    } catch (LockInterruptedException e) {
      Thread.interrupted();
    }
    throw new InterruptedException("Interrupted while waiting for lock " + Settings.quote(name));
  }

  private boolean take(Duration wait) {
    Optional<Lease> lease = locker.tryAcquireForWork(name, options.withWait(wait));
    lease.ifPresent(
        taken ->
            stacks
                .computeIfAbsent(key(), key -> new ArrayDeque<>())
                .push(new Hold(taken, taken.enter())));
    return lease.isPresent();
  }

  @Override
  public void unlock() {
    Deque<Hold> stack = stacks.get(key());
    if (stack == null) {
      throw new IllegalMonitorStateException(
          "This thread does not hold lock " + Settings.quote(name));
    }
    Hold hold = stack.pop();
    if (stack.isEmpty()) {
      stacks.remove(key());
    }
    hold.scope().close();
    hold.lease().complete();
  }

  @Override
  public Condition newCondition() {
    throw new UnsupportedOperationException("A distributed lock has no conditions");
  }

  private Key key() {
    return new Key(Thread.currentThread(), name);
  }
}
