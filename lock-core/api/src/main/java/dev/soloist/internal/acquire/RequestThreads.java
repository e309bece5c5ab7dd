package dev.soloist.internal.acquire;

import dev.soloist.internal.support.Log;
import dev.soloist.internal.support.Threads;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The threads of a locker's asynchronous requests. There are only as many as have work. */
final class RequestThreads {
  /** Bounds the threads that a slow store can take up. */
  private static final int MAX_STEPS = 32;

  /** Nothing is dropped after closing, since every request must end. */
  private final ExecutorService threads =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          5,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          body -> Threads.daemon("request", body),
          (task, closed) -> Threads.daemon("request", task).start());

  private final Queue<Runnable> steps = new ArrayDeque<>();
  private int stepping;

  /** Runs a step, which may call the store, in its turn. */
  void step(Runnable step) {
    synchronized (this) {
      steps.add(step);
      if (stepping == MAX_STEPS) {
        return;
      }
      stepping++;
    }
    threads.execute(this::runSteps);
  }

  private void runSteps() {
    for (Runnable step = nextStep(); step != null; step = nextStep()) {
      Log.shielded("A request", step);
    }
  }

  private synchronized @Nullable Runnable nextStep() {
    Runnable step = steps.poll();
    if (step == null) {
      stepping--;
    }
    return step;
  }

  /** Runs users' code at once. It may block, even on another request, so it has no limit. */
  void callBack(Runnable callback) {
    threads.execute(callback);
  }

  void close() {
    threads.shutdown();
  }
}
