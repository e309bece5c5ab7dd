package dev.soloist.simulation.jdk;

import dev.soloist.simulation.kernel.Scheduler;
import dev.soloist.simulation.kernel.Task;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A task as the core sees it. The real thread behind this object never starts. */
public final class SimThread extends Thread {
  private @Nullable Task task;
  private boolean permit;

  public SimThread(
      @Nullable ThreadGroup group, Runnable body, String name, long stackSize, boolean inherit) {
    super(group, body, name, stackSize, inherit);
  }

  @Override
  @SuppressWarnings("UnsynchronizedOverridesSynchronized") // Only one task runs at a time.
  public void start() {
    task = Task.current().node().start(this);
    task.locals().put(SimThread.class, this);
  }

  @Override
  public void interrupt() {
    if (task != null) {
      task.interrupt();
    }
  }

  @Override
  public boolean isInterrupted() {
    return task != null && task.isInterrupted();
  }

  /** The static methods of {@link Thread} and {@link LockSupport}. */
  public static final class Statics {
    private Statics() {}

    @Replaces(Thread.class)
    public static Thread currentThread() {
      Task task = Task.current();
      SimThread thread = (SimThread) task.locals().get(SimThread.class);
      if (thread == null) {
        thread = new SimThread(null, () -> {}, "worker", 0, false);
        thread.task = task;
        task.locals().put(SimThread.class, thread);
      }
      return thread;
    }

    @Replaces(Thread.class)
    public static boolean interrupted() {
      return Task.current().clearInterrupt();
    }

    @Replaces(Thread.class)
    public static void sleep(long millis) throws InterruptedException {
      Task.current().sleep(TimeUnit.MILLISECONDS.toNanos(millis));
    }

    @Replaces(LockSupport.class)
    public static void parkNanos(long nanos) {
      SimThread thread = (SimThread) currentThread();
      Task.current().await(() -> thread.permit || thread.isInterrupted(), nanos);
      thread.permit = false;
    }

    @Replaces(LockSupport.class)
    public static void park() {
      parkNanos(Scheduler.NEVER);
    }

    @Replaces(LockSupport.class)
    public static void unpark(@Nullable Thread thread) {
      if (thread instanceof SimThread parked && parked.task != null) {
        parked.permit = true;
        parked.task.wake();
      }
    }
  }
}
