package dev.soloist.simulation.jdk;

import dev.soloist.simulation.kernel.Task;
import dev.soloist.simulation.kernel.Waiters;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A lock of simulated threads. Those that wait get it in turn. */
@SuppressWarnings("serial")
public final class SimLock extends ReentrantLock {
  private final Waiters waiters = new Waiters();
  private @Nullable Task owner;
  private int holds;

  public SimLock() {}

  public SimLock(boolean fair) {
    super(fair);
  }

  @Override
  public void lock() {
    Task task = Task.current();
    task.mayBePreempted();
    if (owner != task) {
      waiters.await(() -> owner == null && waiters.isFirst(task));
    }
    owner = task;
    holds++;
  }

  @Override
  public boolean tryLock() {
    if (owner != null && !isHeldByCurrentThread()) {
      return false;
    }
    owner = Task.current();
    holds++;
    return true;
  }

  @Override
  public boolean isHeldByCurrentThread() {
    return owner == Task.current();
  }

  @Override
  public void unlock() {
    if (!isHeldByCurrentThread()) {
      throw new IllegalMonitorStateException();
    }
    if (--holds == 0) {
      owner = null;
      waiters.wakeAll();
    }
  }
}
