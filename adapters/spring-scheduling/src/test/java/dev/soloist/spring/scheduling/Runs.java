package dev.soloist.spring.scheduling;

import dev.soloist.Lease;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A job's body, shared by all replicas, and its own record of how it was run. */
final class Runs implements Runnable {
  /** One run; the times are {@link System#nanoTime} readings. */
  record Run(Optional<Lease> lease, Thread thread, long start, long end) {
    Instant firing() {
      return lease.flatMap(Lease::firing).orElseThrow();
    }
  }

  private final Duration length;
  private final Queue<Run> runs = new ConcurrentLinkedQueue<>();

  Runs() {
    this(Duration.ZERO);
  }

  Runs(Duration length) {
    this.length = length;
  }

  @Override
  public void run() {
    long start = System.nanoTime();
    try {
      Thread.sleep(length.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    runs.add(new Run(Lease.current(), Thread.currentThread(), start, System.nanoTime()));
  }

  List<Run> all() {
    return runs.stream().sorted(Comparator.comparingLong(Run::start)).toList();
  }

  List<Instant> firings() {
    return all().stream().map(Run::firing).toList();
  }

  int count() {
    return runs.size();
  }

  List<Run> awaitAtLeast(int count) {
    Cluster.eventually().until(() -> count() >= count);
    return all();
  }
}
