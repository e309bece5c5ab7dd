package dev.soloist.internal.dashboard;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One reading of the store, or its failure, shared by all viewers. It is renewed only on demand,
 * and so that reading takes a fifth of the time at most. While a slow reading is under way, viewers
 * get the one before.
 */
final class Cached<T> {
  private static final long SHORTEST_LIFE = SECONDS.toNanos(1);
  private static final long TOO_OLD_TO_SHOW = MINUTES.toNanos(1);
  private static final long QUICK = MILLISECONDS.toNanos(200);

  private final Supplier<T> reader;
  private final LongSupplier nanoTime;
  private CompletableFuture<T> newest = new CompletableFuture<>();
  private @Nullable CompletableFuture<T> finished;
  private boolean reading;
  private boolean outdated = true;
  private long finishedAt;
  private long took;

  Cached(Supplier<T> reader, LongSupplier nanoTime) {
    this.reader = reader;
    this.nanoTime = nanoTime;
  }

  T get() {
    try {
      return choose().join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  /** Says that the store has been changed, so that the next viewer has it read again. */
  synchronized void outdate() {
    outdated = true;
  }

  private synchronized CompletableFuture<T> choose() {
    long age = nanoTime.getAsLong() - finishedAt;
    boolean failed = finished != null && finished.isCompletedExceptionally();
    if (!reading && (outdated || age >= Math.max(SHORTEST_LIFE, failed ? 0 : 4 * took))) {
      reading = true;
      outdated = false;
      long start = nanoTime.getAsLong();
      newest = new CompletableFuture<>();
      Thread thread = new Thread(() -> read(start), "soloist-dashboard-read");
      thread.setDaemon(true);
      thread.start();
    }
    return finished != null && took > QUICK && age < TOO_OLD_TO_SHOW ? finished : newest;
  }

  private void read(long start) {
    CompletableFuture<T> result = CompletableFuture.supplyAsync(reader, Runnable::run);
    synchronized (this) {
      finished = result;
      finishedAt = nanoTime.getAsLong();
      took = finishedAt - start;
      reading = false;
      newest.completeAsync(result::join, Runnable::run);
    }
  }
}
