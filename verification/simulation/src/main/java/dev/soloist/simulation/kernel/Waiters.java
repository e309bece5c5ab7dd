package dev.soloist.simulation.kernel;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** The tasks that wait for one object to change, in the order in which they came. */
public final class Waiters {
  private final List<Task> tasks = new ArrayList<>();

  public void await(BooleanSupplier condition) {
    Task task = Task.current();
    tasks.add(task);
    try {
      task.await(condition, Scheduler.NEVER);
    } finally {
      tasks.remove(task);
    }
  }

  public boolean awaitInterruptibly(BooleanSupplier condition, long nanos)
      throws InterruptedException {
    Task task = Task.current();
    tasks.add(task);
    try {
      return task.awaitInterruptibly(condition, nanos);
    } finally {
      tasks.remove(task);
    }
  }

  public boolean isFirst(Task task) {
    return tasks.indexOf(task) == 0;
  }

  public void wakeAll() {
    for (int i = 0; i < tasks.size(); i++) {
      tasks.get(i).wake();
    }
  }
}
