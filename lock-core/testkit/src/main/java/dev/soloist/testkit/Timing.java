package dev.soloist.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.LockException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;

/**
 * Waiting that is right on a slow machine. "Not before" is measured from before the request to
 * after the reply, so that a stall only makes it truer; "in the end" gets a generous limit.
 */
final class Timing {
  /** The limit of a wait for something that must happen. */
  static final Duration PATIENCE = Duration.ofSeconds(60);

  /** A lease or hold that outlasts any test. */
  static final Duration LONG = Duration.ofMinutes(10);

  /** A lease or hold that a test sits out. */
  static final Duration BRIEF = Duration.ofMillis(300);

  /** Stores cut their clocks to whole milliseconds, and wall clocks are slewed. */
  private static final Duration ROUNDING = Duration.ofMillis(10);

  private static final int RETRIES = 3;

  private Timing() {}

  /** Time since its making. */
  static final class Stopwatch {
    private final long start = System.nanoTime();

    Duration elapsed() {
      return Duration.ofNanos(System.nanoTime() - start);
    }

    boolean isWithin(Duration limit) {
      return elapsed().compareTo(limit) < 0;
    }

    void assertPassed(Duration least, String what) {
      assertThat(elapsed()).as("time until " + what).isGreaterThanOrEqualTo(least.minus(ROUNDING));
    }
  }

  /** A scenario that needs the machine to keep up with a span of time, on a name of its own. */
  interface Trial {
    void run(String name, Duration span) throws Exception;
  }

  /** Work for one of several threads. */
  interface Worker<T> {
    T run(int index) throws Exception;
  }

  private static final class Inconclusive extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Inconclusive(String premise) {
      super(premise);
    }
  }

  static void eventually(String what, BooleanSupplier condition) throws InterruptedException {
    Stopwatch watch = new Stopwatch();
    while (!condition.getAsBoolean()) {
      assertThat(watch.isWithin(PATIENCE)).as("within %s, %s", PATIENCE, what).isTrue();
      Thread.sleep(20);
    }
  }

  /**
   * Runs the trial, and again with a longer span if a stall broke its premise. A failed assertion
   * is never retried, and a premise that never holds is a failure.
   */
  static void untilConclusive(Duration firstSpan, Trial trial) throws Exception {
    for (int i = 0; ; i++) {
      Duration span = firstSpan.multipliedBy(1L << i);
      Stopwatch watch = new Stopwatch();
      try {
        trial.run("trial-" + i, span);
        return;
      } catch (Inconclusive e) {
        if (i == RETRIES) {
          throw new AssertionError(
              "Even with a span of " + span + ", it is not true that " + e.getMessage(), e);
        }
      } catch (LockException e) {
        // The engine throws these when a stall uses up a short lease, which takes time.
        if (i == RETRIES || watch.isWithin(span.dividedBy(2))) {
          throw e;
        }
      }
    }
  }

  static void inconclusiveUnless(boolean holds, String premise) {
    if (!holds) {
      throw new Inconclusive(premise);
    }
  }

  /** Starts the workers at the same moment, and returns their results in order. */
  static <T> List<T> inParallel(int threads, Worker<T> worker) throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    try {
      CyclicBarrier start = new CyclicBarrier(threads);
      List<Future<T>> futures = new ArrayList<>();
      for (int i = 0; i < threads; i++) {
        int index = i;
        futures.add(
            pool.submit(
                () -> {
                  start.await();
                  return worker.run(index);
                }));
      }
      List<T> results = new ArrayList<>();
      for (Future<T> future : futures) {
        results.add(future.get());
      }
      return results;
    } finally {
      pool.shutdownNow();
    }
  }
}
