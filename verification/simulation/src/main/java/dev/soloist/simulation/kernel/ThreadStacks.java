package dev.soloist.simulation.kernel;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks on real threads, of which all but one are parked. That one also runs the scheduler, so
 * a switch is needed only where the next task has a stack of its own, or needs one.
 */
final class ThreadStacks implements Stacks {
  private final Scheduler scheduler;
  private final Deque<Carrier> idle = new ArrayDeque<>();
  private final CompletableFuture<Boolean> finished = new CompletableFuture<>();

  ThreadStacks(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  @Override
  public void runAll() {
    handTo(scheduler.next());
    finished.join();
    idle.forEach(carrier -> carrier.turn.release());
  }

  @Override
  public void suspend(Task task) {
    Carrier own = (Carrier) requireNonNull(task.stack);
    Task next = scheduler.next();
    if (next != task) {
      handTo(next);
      own.turn.acquireUninterruptibly();
    }
  }

  private void handTo(@Nullable Task next) {
    if (next == null) {
      finished.complete(true);
      return;
    }
    if (next.stack == null) {
      next.stack = idle.isEmpty() ? startCarrier() : idle.pop();
    }
    ((Carrier) next.stack).turn.release();
  }

  private Carrier startCarrier() {
    Carrier carrier = new Carrier();
    Thread thread = new Thread(carrier, "simulation");
    thread.setDaemon(true);
    thread.start();
    return carrier;
  }

  private final class Carrier implements Runnable {
    final Semaphore turn = new Semaphore(0);

    @Override
    public void run() {
      for (turn.acquireUninterruptibly(); !finished.isDone(); turn.acquireUninterruptibly()) {
        Task task = scheduler.current();
        do {
          requireNonNull(task).stack = this;
          task.run();
          task = scheduler.next();
        } while (task != null && task.stack == null);
        idle.push(this);
        handTo(task);
      }
    }
  }
}
