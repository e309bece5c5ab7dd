package dev.soloist.postgres;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The stores' threads, and waiting for them. */
final class Threads {
  // Java 17, which this is compiled for, has no virtual threads.
  private static final Optional<Method> IS_VIRTUAL =
      Arrays.stream(Thread.class.getMethods())
          .filter(m -> m.getName().equals("isVirtual"))
          .findAny();

  private Threads() {}

  /** Makes daemons that inherit no thread-locals, and so nobody's transaction. */
  static ThreadFactory named(String role) {
    return task -> {
      Thread thread = new Thread(null, task, "soloist-postgres-" + role, 0, false);
      thread.setDaemon(true);
      return thread;
    };
  }

  /** Makes a scheduler of one thread, which starts with its first task. */
  static ScheduledThreadPoolExecutor scheduler(String role) {
    var scheduler = new ScheduledThreadPoolExecutor(1, named(role));
    scheduler.setRemoveOnCancelPolicy(true);
    scheduler.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    return scheduler;
  }

  static boolean isVirtual() {
    try {
      return IS_VIRTUAL.isPresent() && (boolean) IS_VIRTUAL.get().invoke(Thread.currentThread());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Thread.isVirtual cannot be called", e);
    }
  }

  /** Waits through interrupts, and keeps the flag, so that an interrupted thread still releases. */
  static <T> T await(Future<T> future, long nanos) throws ExecutionException, TimeoutException {
    long start = System.nanoTime();
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return future.get(nanos - (System.nanoTime() - start), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
