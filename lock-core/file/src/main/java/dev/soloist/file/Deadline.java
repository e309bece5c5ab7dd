package dev.soloist.file;

import dev.soloist.LockStoreException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** The time limit of one call. Waiting goes on through an interrupt, and leaves the flag set. */
final class Deadline {
  private static final long SHORTEST_PAUSE_NANOS = 200_000;
  private static final long LONGEST_PAUSE_NANOS = 10_000_000;

  private final Duration limit;
  private final long start = System.nanoTime();

  Deadline(Duration limit) {
    this.limit = limit;
  }

  /** Pauses before another try, the longer the older the call is, or fails if time is up. */
  void pause(Path awaited) {
    if (nanosLeft() <= 0) {
      throw exceeded(awaited);
    }
    long ceiling = Math.min((System.nanoTime() - start) / 4, LONGEST_PAUSE_NANOS);
    boolean interrupted = Thread.interrupted();
    LockSupport.parkNanos(SHORTEST_PAUSE_NANOS + ThreadLocalRandom.current().nextLong(ceiling + 1));
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Takes the lock, or fails if time is up first. */
  void lock(ReentrantLock lock, Path awaited) {
    boolean interrupted = false;
    try {
      while (true) {
        try {
          if (lock.tryLock(nanosLeft(), TimeUnit.NANOSECONDS)) {
            return;
          }
          throw exceeded(awaited);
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

  private long nanosLeft() {
    return limit.toNanos() - (System.nanoTime() - start);
  }

  private LockStoreException exceeded(Path awaited) {
    return LockStoreException.refused(
        "Gave up after "
            + limit.toMillis()
            + " ms on "
            + Messages.path(awaited)
            + ": another step has not finished. Look for a frozen process or a slow disk, or raise"
            + " the store's timeout.",
        null);
  }
}
