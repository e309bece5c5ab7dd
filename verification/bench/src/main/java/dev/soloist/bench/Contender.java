package dev.soloist.bench;

import dev.soloist.Locker;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;

/**
 * One way to take and release a lock.
 *
 * @param name the row's label
 * @param cycleFor makes the work of one thread, which has the given lock name to itself
 */
record Contender(String name, Function<String, Cycle> cycleFor) {
  static final Duration LEASE = Duration.ofSeconds(30);

  /** An acquire and a release. It throws if it did not get the lock. */
  interface Cycle {
    void run() throws Exception;
  }

  static Contender soloist(String name, Locker locker) {
    return new Contender(name, lock -> () -> locker.acquire(lock).close());
  }

  static Contender shedLock(String name, LockProvider provider) {
    return new Contender(
        name,
        lock ->
            () ->
                provider
                    .lock(new LockConfiguration(Instant.now(), lock, LEASE, Duration.ZERO))
                    .orElseThrow()
                    .unlock());
  }

  static Contender of(String name, Function<String, Lock> locks) {
    return new Contender(
        name,
        lockName -> {
          Lock lock = locks.apply(lockName);
          return () -> {
            require(lock.tryLock());
            lock.unlock();
          };
        });
  }

  static void require(boolean acquired) {
    if (!acquired) {
      throw new IllegalStateException("A free lock was refused");
    }
  }
}
