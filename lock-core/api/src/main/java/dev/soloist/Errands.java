package dev.soloist;

import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/** Runs code that is not ours away from the threads that keep time, since it may stall or throw. */
final class Errands {
  private final String what;
  private final Executor worker;
  private final AtomicInteger unfinished = new AtomicInteger();

  Errands(String what, Executor worker) {
    this.what = what;
    this.worker = worker;
  }

  void start(Runnable errand) {
    unfinished.incrementAndGet();
    worker.execute(
        () -> {
          try {
            Events.shielded(what, errand);
          } finally {
            unfinished.decrementAndGet();
          }
        });
  }

  boolean areDone() {
    return unfinished.get() == 0;
  }
}
