package dev.soloist.simulation.kernel;

import java.util.ArrayList;
import java.util.List;

/** Stands in for {@code synchronized}. Only a task that is suspended can be in another's way. */
public final class Monitors {
  private final List<Task> suspendedHolders = new ArrayList<>();
  private final Waiters waiters = new Waiters();

  Monitors() {}

  public static void enter(Object monitor) {
    Scheduler scheduler = Scheduler.active();
    if (scheduler.current() != null) {
      Task task = Task.current();
      task.mayBePreempted();
      Monitors all = scheduler.monitors;
      if (!all.isFree(monitor)) {
        all.waiters.await(() -> all.isFree(monitor));
      }
      task.monitors.add(monitor);
    }
  }

  /** Leaves the monitor that was entered last. It never throws, since javac would call it again. */
  public static void exit() {
    Scheduler scheduler = Scheduler.active();
    Task task = scheduler.current();
    if (task != null) {
      task.monitors.remove(task.monitors.size() - 1);
      scheduler.monitors.waiters.wakeAll();
    }
  }

  @SuppressWarnings("ReferenceEquality") // A monitor belongs to one object.
  private boolean isFree(Object monitor) {
    for (int i = 0; i < suspendedHolders.size(); i++) {
      for (Object held : suspendedHolders.get(i).monitors) {
        if (held == monitor) {
          return false;
        }
      }
    }
    return true;
  }

  void suspended(Task task) {
    if (!task.monitors.isEmpty()) {
      suspendedHolders.add(task);
    }
  }

  void resumed(Task task) {
    if (!task.monitors.isEmpty()) {
      suspendedHolders.remove(task);
    }
  }
}
