package dev.soloist.simulation.kernel;

import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One simulated process, from its start to its death: its threads and its two clocks. */
public final class Node {
  /** Takes a process's log, and what its threads die of. */
  public interface Console {
    void print(Node node, Level level, String message, @Nullable Throwable thrown);
  }

  final Scheduler scheduler;
  final Set<Task> tasks = new LinkedHashSet<>();
  private final String name;
  private final long pid;
  private final Console console;
  private final long nanoOrigin;
  private long skew;
  private long frozenUntil;
  private boolean dead;

  Node(Scheduler scheduler, String name, long pid, Console console) {
    this.scheduler = scheduler;
    this.name = name;
    this.pid = pid;
    this.console = console;
    this.nanoOrigin = scheduler.random().nextLong();
  }

  /** Starts a thread. */
  public Task start(Runnable body) {
    Task task = new Task(this, body);
    if (!dead) {
      tasks.add(task);
      task.wake();
    }
    return task;
  }

  /** Ends the process. Its threads unwind, and can do nothing more on the way. */
  public void kill() {
    if (!dead) {
      dead = true;
      frozenUntil = 0;
      tasks.forEach(Task::wake);
    }
  }

  /** Holds all its threads, as SIGSTOP does. Its clocks go on. */
  public void freeze(long nanos) {
    if (!dead) {
      frozenUntil = Math.max(frozenUntil, scheduler.now() + nanos);
    }
  }

  long frozenUntil() {
    return frozenUntil;
  }

  public boolean isDead() {
    return dead;
  }

  /** Sets how far the wall clock is ahead of the true time. */
  public void setSkew(long nanos) {
    skew = nanos;
  }

  public long nanoTime() {
    return nanoOrigin + scheduler.now();
  }

  public Instant wallTime() {
    return Scheduler.START.plusNanos(scheduler.now() + skew);
  }

  public long pid() {
    return pid;
  }

  public void print(Level level, String message, @Nullable Throwable thrown) {
    console.print(this, level, message, thrown);
  }

  @Override
  public String toString() {
    return name;
  }
}
