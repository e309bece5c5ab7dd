package dev.soloist.simulation.cluster;

import dev.soloist.LockException;
import dev.soloist.simulation.Check;
import dev.soloist.simulation.Report;
import dev.soloist.simulation.check.Evidence;
import dev.soloist.simulation.kernel.Node;
import dev.soloist.simulation.kernel.Scheduler;
import dev.soloist.simulation.kernel.Task;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What all parts of a scenario share: time, chance, and where to note what they see. */
record World(Scheduler scheduler, Evidence evidence, Report report) {
  static long seconds(double seconds) {
    return (long) (seconds * 1e9);
  }

  Instant now() {
    return scheduler.instant();
  }

  /** Returns nanoseconds, between so many seconds. */
  long between(double least, double most) {
    return scheduler.random().nextLong(seconds(least), seconds(most));
  }

  boolean oneIn(int times) {
    return scheduler.random().nextInt(times) == 0;
  }

  <T> T anyOf(List<T> choices) {
    return choices.get(scheduler.random().nextInt(choices.size()));
  }

  Scheduler.Event after(long nanos, Runnable action) {
    return scheduler.after(nanos, action);
  }

  /** Sleeps through interrupts. */
  static void sleep(long nanos) {
    Task.current().await(() -> false, nanos);
  }

  void log(Object who, Supplier<String> what) {
    scheduler.trace().log(who, what);
  }

  Node startNode(String name) {
    return scheduler.startNode(name, this::print);
  }

  private void print(Node node, Level level, String message, @Nullable Throwable thrown) {
    log(node, () -> level + " " + message + (thrown == null ? "" : ": " + thrown));
    if (thrown != null && !isExpected(thrown)) {
      String where = List.of(thrown.getStackTrace()).stream().limit(3).toList().toString();
      report.fail(Check.UNEXPECTED_EXCEPTION, node + ": " + message + ": " + thrown + where);
    }
  }

  private static boolean isExpected(@Nullable Throwable thrown) {
    return thrown == null
        || thrown instanceof Workload.JobFailure
        || thrown instanceof InterruptedException
        || thrown instanceof TimeoutException
        || (thrown instanceof LockException && isExpected(thrown.getCause()));
  }
}
