package dev.soloist.spring.scheduling;

import dev.soloist.JobRun;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The firings that are under way, for a shutdown to wait for and, at worst, to cut off. */
final class RunningJobs {
  private final Set<Entry> entries = ConcurrentHashMap.newKeySet();
  private volatile boolean drained;

  /** Counts this thread's firing from before its claim. Returns null once the drain is over. */
  @Nullable Entry enter(Duration drainTimeout) {
    Entry entry = new Entry(drainTimeout);
    entries.add(entry);
    if (drained) {
      entry.close();
      return null;
    }
    return entry;
  }

  /**
   * Waits for each firing until both its drain time and the scheduler's wait have passed.
   *
   * @param closing how much of the drain time has passed already
   */
  void drain(Duration closing, Duration schedulerWait) {
    long start = System.nanoTime();
    // A one-time task may still start meanwhile, and gets what is left of the time.
    awaitAll(start, closing, schedulerWait);
    drained = true;
    awaitAll(start, closing, schedulerWait);
  }

  private void awaitAll(long start, Duration closing, Duration schedulerWait) {
    for (Entry entry : List.copyOf(entries)) {
      long allowed =
          Math.max(
              TimeUnit.NANOSECONDS.convert(entry.drainTimeout.minus(closing)),
              TimeUnit.NANOSECONDS.convert(schedulerWait));
      if (!entry.isOfThisThread() && !entry.await(allowed - (System.nanoTime() - start))) {
        entry.cutOff();
      }
    }
  }

  /** One firing. Its monitor keeps an interrupt from reaching the thread's next task. */
  final class Entry implements AutoCloseable {
    private final Duration drainTimeout;
    private final CountDownLatch ended = new CountDownLatch(1);
    private @Nullable Thread thread = Thread.currentThread();
    private Runnable stop = Thread.currentThread()::interrupt;
    private @Nullable JobRun run;
    private boolean cutOff;

    private Entry(Duration drainTimeout) {
      this.drainTimeout = drainTimeout;
    }

    /** Returns false if the firing was cut off while it waited for its lock. */
    synchronized boolean admit(JobRun granted) {
      run = granted;
      return !cutOff;
    }

    /** For work that goes on without this thread. */
    synchronized void stopWith(Runnable cancel) {
      thread = null;
      stop = cancel;
      if (cutOff) {
        cancel.run();
      }
    }

    private synchronized boolean isOfThisThread() {
      return Thread.currentThread().equals(thread);
    }

    private boolean await(long nanos) {
      try {
        return ended.await(nanos, TimeUnit.NANOSECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return false;
      }
    }

    private synchronized void cutOff() {
      if (!entries.remove(this)) {
        return;
      }
      cutOff = true;
      if (run != null) {
        run.cutOff();
      }
      if (run == null || run.interruptsOnLoss()) {
        stop.run();
      }
    }

    @Override
    public synchronized void close() {
      entries.remove(this);
      ended.countDown();
    }
  }
}
