package dev.soloist.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Uncontended acquires and releases per second, in interleaved rounds. */
final class Throughput {
  private static final List<Integer> THREADS = List.of(1, 8, 64);
  private static final Duration WARM_UP = Duration.ofSeconds(4);
  private static final Duration MEASURED = Duration.ofSeconds(6);

  /** On a slow store, four seconds are too few calls for the optimising compiler to start. */
  private static final int WARM_UP_CYCLES = 15_000;

  /**
   * Short for one thread, whose rate swings severalfold with the cores on which it and the server
   * happen to run: contenders must take turns faster than that changes.
   */
  private static final Duration ROUND_ALONE = Duration.ofMillis(40);

  private static final Duration ROUND = Duration.ofMillis(500);

  private Throughput() {}

  /** The first contender is the floor. */
  static void report(String store, List<Contender> contenders, Chart chart) throws Exception {
    List<List<Contender.Cycle>> cycles = new ArrayList<>();
    for (Contender contender : contenders) {
      String prefix = "lock-" + cycles.size() + "-";
      cycles.add(
          IntStream.range(0, Collections.max(THREADS))
              .mapToObj(i -> contender.cycleFor().apply(prefix + i))
              .toList());
    }
    // Twice, since contenders share libraries whose code is compiled again when the next one runs.
    for (int threads : List.of(8, 1)) {
      for (List<Contender.Cycle> each : cycles) {
        double done = 0;
        do {
          done += rate(each.subList(0, threads), WARM_UP) * WARM_UP.toSeconds();
        } while (threads > 1 && done < WARM_UP_CYCLES);
      }
    }
    List<List<Samples>> byThreads = new ArrayList<>();
    for (int threads : THREADS) {
      byThreads.add(rounds(cycles, threads));
    }

    Table.begin(
        store + ": acquires and releases per second",
        "",
        "1 thread",
        "Share of the floor (middle half of rounds)",
        "8 threads",
        "64 threads");
    for (int i = 0; i < contenders.size(); i++) {
      Samples share = byThreads.get(0).get(i).over(byThreads.get(0).get(0));
      Table.row(
          "%s | %,.0f | %.2f (%.2f to %.2f) | %,.0f | %,.0f",
          contenders.get(i).name(),
          byThreads.get(0).get(i).median(),
          share.median(),
          share.quantile(0.25),
          share.quantile(0.75),
          byThreads.get(1).get(i).median(),
          byThreads.get(2).get(i).median());
      if (i > 0) {
        chart.add(store, contenders.get(i).name(), share.median());
      }
    }
  }

  private static List<Samples> rounds(List<List<Contender.Cycle>> cycles, int threads)
      throws Exception {
    List<Samples> samples = Stream.generate(Samples::new).limit(cycles.size()).toList();
    Duration length = threads == 1 ? ROUND_ALONE : ROUND;
    for (int round = 0; round < MEASURED.dividedBy(length); round++) {
      for (int turn = 0; turn < cycles.size(); turn++) {
        int who = (round + turn) % cycles.size();
        samples.get(who).values().add(rate(cycles.get(who).subList(0, threads), length));
      }
    }
    return samples;
  }

  /** Runs each cycle over and over on a thread of its own. */
  static double rate(List<Contender.Cycle> cycles, Duration length) throws Exception {
    AtomicLong start = new AtomicLong();
    CyclicBarrier ready = new CyclicBarrier(cycles.size(), () -> start.set(System.nanoTime()));
    List<Callable<Long>> loops = new ArrayList<>();
    for (Contender.Cycle cycle : cycles) {
      loops.add(
          () -> {
            ready.await();
            long count = 0;
            do {
              cycle.run();
              count++;
            } while (System.nanoTime() - start.get() < length.toNanos());
            return count;
          });
    }
    ExecutorService threads = Executors.newFixedThreadPool(cycles.size());
    try {
      long total = 0;
      for (Future<Long> loop : threads.invokeAll(loops)) {
        total += loop.get();
      }
      return total * 1e9 / (System.nanoTime() - start.get());
    } finally {
      threads.shutdown();
    }
  }
}
