package dev.soloist.internal.time;

import java.util.TreeSet;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Monotonic time, in nanoseconds from a start near zero, with alarms on it. An alarm's action must
 * not block: store calls and users' code go to a {@link #worker}.
 */
public abstract class Timeline {
  public static final long NEVER = Long.MAX_VALUE;

  /** Alarms that are due together ring in the order in which they were set. */
  public record Alarm(long due, long order, Runnable action) implements Comparable<Alarm> {
    @Override
    public int compareTo(Alarm other) {
      return due != other.due ? Long.compare(due, other.due) : Long.compare(order, other.order);
    }
  }

  private final TreeSet<Alarm> alarms = new TreeSet<>();
  private long order;

  public abstract long now();

  /** Blocks until the signal has a permit or the time has come. */
  public abstract void await(Semaphore signal, long until) throws InterruptedException;

  /** Returns an executor for work that may block. */
  public abstract Executor worker(String name, int threads);

  /** Stops this timeline's threads. */
  public abstract void stop();

  public synchronized Alarm at(long due, Runnable action) {
    Alarm alarm = new Alarm(due, order++, action);
    alarms.add(alarm);
    return alarm;
  }

  public final synchronized void cancel(@Nullable Alarm alarm) {
    if (alarm != null) {
      alarms.remove(alarm);
    }
  }

  final synchronized long firstDue() {
    return alarms.isEmpty() ? NEVER : alarms.first().due();
  }

  final synchronized @Nullable Alarm takeDueBy(long time) {
    return firstDue() <= time ? alarms.pollFirst() : null;
  }
}
