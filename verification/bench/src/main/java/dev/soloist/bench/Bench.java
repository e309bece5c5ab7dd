package dev.soloist.bench;

import dev.soloist.spi.Settings;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Runs the parts that its arguments name, or all, and prints their tables as Markdown. */
public final class Bench {
  private enum Part {
    REDIS,
    POSTGRES,
    ETCD,
    HAND_OFF,
    CROWD,
    SKIP,
    HELD,
    REGISTERED,
    BURST,
    TICKS
  }

  private Bench() {}

  /** Takes the names of parts. */
  public static void main(String[] args) throws Exception {
    Logger.getLogger("").setLevel(Level.SEVERE);
    List<Part> parts = List.of(Part.values());
    try {
      if (args.length > 0) {
        parts = Arrays.stream(args).map(arg -> Settings.choice("A part", arg, Part.class)).toList();
      }
    } catch (IllegalArgumentException e) {
      System.err.println("Usage: scripts/bench [PART...]\n" + e.getMessage());
      System.exit(List.of(args).contains("--help") ? 0 : 2);
    }
    System.out.printf(
        "%d cores, %s %s, Java %s%n",
        Runtime.getRuntime().availableProcessors(),
        System.getProperty("os.name"),
        System.getProperty("os.arch"),
        Runtime.version());
    try {
      run(parts);
    } catch (Exception | Error e) {
      Logger.getLogger("").log(Level.SEVERE, "The benchmark failed", e);
      System.exit(1);
    }
    System.exit(0);
  }

  private static void run(List<Part> parts) throws Exception {
    Chart chart = new Chart();
    for (Part part : parts) {
      try (Resources open = new Resources()) {
        switch (part) {
          case REDIS -> Throughput.report("Redis", RedisContenders.all(open), chart);
          case POSTGRES -> Throughput.report("Postgres", PostgresContenders.all(open), chart);
          case ETCD -> Throughput.report("etcd", EtcdContenders.all(open), chart);
          case HAND_OFF -> HandOff.report(open);
          case CROWD -> Crowd.report(open);
          case SKIP -> SkippedFiring.report(open);
          case HELD -> HeldLocks.report(open);
          case REGISTERED -> RegisteredJobs.report(open);
          case BURST -> Burst.report(open);
          case TICKS -> RunsPerTick.report(open);
        }
      }
    }
    chart.write(Path.of(System.getProperty("bench.chart", "throughput.svg")));
  }
}
