package dev.soloist.internal.time;

import dev.soloist.internal.support.Log;
import dev.soloist.internal.support.Threads;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Real time. Its thread is woken only for an alarm that is earlier than the one it sleeps towards,
 * so a stream of short holds, whose alarms are all cancelled, costs no context switches.
 */
public final class SystemTimeline extends Timeline {
  private final long origin = System.nanoTime();
  private final List<ExecutorService> workers = new CopyOnWriteArrayList<>();
  private final Thread thread = Threads.daemon("timer", this::ringAlarms);
  private long wakeAt = NEVER;
  private volatile boolean stopped;

  public static SystemTimeline start() {
    SystemTimeline timeline = new SystemTimeline();
    timeline.thread.start();
    return timeline;
  }

  @Override
  public long now() {
    return System.nanoTime() - origin;
  }

  @Override
  public synchronized Alarm at(long due, Runnable action) {
    if (due < wakeAt) {
      wakeAt = due;
      LockSupport.unpark(thread);
    }
    return super.at(due, action);
  }

  private void ringAlarms() {
    while (!stopped) {
      Alarm alarm = takeDueBy(now());
      if (alarm != null) {
        Log.shielded("An alarm", alarm.action());
      } else {
        // A stray interrupt would turn the sleep into a spin.
        Thread.interrupted();
        LockSupport.parkNanos(nextWake() - now());
      }
    }
  }

  private synchronized long nextWake() {
    // Keep the time of a cancelled alarm, or each new one would have to wake the thread again.
    wakeAt = wakeAt > now() ? Math.min(wakeAt, firstDue()) : firstDue();
    return wakeAt;
  }

  @Override
  public void await(Semaphore signal, long until) throws InterruptedException {
    signal.tryAcquire(until - now(), TimeUnit.NANOSECONDS);
  }

  @Override
  public Executor worker(String name, int threads) {
    ExecutorService worker = Threads.pool(name, threads, Integer.MAX_VALUE, () -> {});
    workers.add(worker);
    return worker;
  }

  @Override
  public void stop() {
    stopped = true;
    LockSupport.unpark(thread);
    workers.forEach(ExecutorService::shutdown);
  }
}
