package dev.soloist.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;

/** The store's threads. Each starts when it is first needed. */
final class Background implements AutoCloseable {
  private static final int SHARD_THREADS = 3;

  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, named("timer"));
  private final ExecutorService listener = Executors.newSingleThreadExecutor(named("hints"));
  private final ExecutorService shards =
      Executors.newFixedThreadPool(SHARD_THREADS, named("shard"));
  private final ExecutorService checks = Executors.newCachedThreadPool(named("check"));

  Background() {
    timer.setRemoveOnCancelPolicy(true);
  }

  /** Returns the thread that enforces time limits, whose tasks must never block. */
  ScheduledExecutorService timer() {
    return timer;
  }

  /** Returns the thread that waits for hints. */
  ExecutorService listener() {
    return listener;
  }

  /** Returns the threads that renew on a Cluster's shards side by side. */
  ExecutorService shards() {
    return shards;
  }

  /** Returns the threads that check the shards' epochs, at most one for each. */
  ExecutorService checks() {
    return checks;
  }

  /** Waits in spite of interrupts, which it keeps, so that an interrupted holder still releases. */
  static boolean acquire(Semaphore permits, Duration limit) {
    if (permits.tryAcquire()) {
      return true;
    }
    long deadline = System.nanoTime() + limit.toNanos();
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return permits.tryAcquire(deadline - System.nanoTime(), NANOSECONDS);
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

  private static ThreadFactory named(String job) {
    return task -> {
      Thread thread = new Thread(task, "soloist-redis-" + job);
      thread.setDaemon(true);
      return thread;
    };
  }

  @Override
  public void close() {
    List.of(timer, listener, shards, checks).forEach(ExecutorService::shutdownNow);
  }
}
