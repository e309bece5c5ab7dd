package dev.soloist.testkit;

import static dev.soloist.testkit.Timing.PATIENCE;

import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** A call on a thread of its own, which the test can interrupt. */
final class Background<T> {
  private final FutureTask<T> task;
  private final Thread thread;

  Background(Callable<T> call) {
    task = new FutureTask<>(call);
    thread = new Thread(task, "soloist-kit-background");
    thread.setDaemon(true);
    thread.start();
  }

  boolean isDone() {
    return task.isDone();
  }

  void interrupt() {
    thread.interrupt();
  }

  T result() throws Exception {
    return task.get(2 * PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }
}
