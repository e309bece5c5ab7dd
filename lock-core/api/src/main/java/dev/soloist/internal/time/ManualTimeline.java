package dev.soloist.internal.time;

import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;

/** The time of a {@code ManualClock}. Alarms and workers run on the thread that moves it. */
public final class ManualTimeline extends Timeline {
  private final Object moving = new Object();
  private volatile long now;

  @Override
  public long now() {
    return now;
  }

  public void move(long nanos, boolean frozen) {
    synchronized (moving) {
      long target = Math.addExact(now, nanos);
      if (frozen) {
        reach(target);
      }
      for (Alarm alarm = takeDueBy(target); alarm != null; alarm = takeDueBy(target)) {
        reach(alarm.due());
        alarm.action().run();
      }
      reach(target);
      // A waiter may have set its alarm after the loop above, and read the time before it moved.
      for (Alarm late = takeDueBy(target); late != null; late = takeDueBy(target)) {
        late.action().run();
      }
    }
  }

  private void reach(long time) {
    long later = Math.max(now, time);
    now = later;
  }

  @Override
  public void await(Semaphore signal, long until) throws InterruptedException {
    Alarm alarm = at(until, signal::release);
    try {
      if (now < until) {
        signal.acquire();
      }
    } finally {
      cancel(alarm);
    }
  }

  @Override
  public Executor worker(String name, int threads) {
    return Runnable::run;
  }

  @Override
  public void stop() {}
}
