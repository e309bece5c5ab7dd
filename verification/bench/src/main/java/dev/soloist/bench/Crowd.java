package dev.soloist.bench;

import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.util.FileSystemUtils;

/**
 * Many threads of one locker that want one name. The yardstick is the same locker behind a fair
 * queue in the JVM, which lets one thread at a time reach it.
 */
final class Crowd {
  private static final int THREADS = 1_000;
  private static final int ROUNDS = Integer.getInteger("bench.rounds", 7);
  private static final Duration HELD = Duration.ofMillis(2);
  private static final LockOptions PATIENT = LockOptions.defaults().withWait(Duration.ofMinutes(5));
  private static final LockOptions SHORT = LockOptions.defaults().withLease(Duration.ofSeconds(2));

  private Crowd() {}

  static void report(Resources open) throws Exception {
    Table.begin(
        "1,000 threads on one name: grants per second",
        "",
        "Waiting in Soloist",
        "Behind a fair queue",
        "Ratio (lowest to highest round)",
        "Unrelated 2 s lease");
    for (Target target : Target.all(open)) {
      measure(target.name(), target.url());
    }
    Path folder = Files.createTempDirectory("soloist-bench");
    open.onClose(() -> FileSystemUtils.deleteRecursively(folder));
    measure("Files", "file:" + folder);
  }

  private static void measure(String store, String url) throws Exception {
    try (Locker locker = Locker.open(url)) {
      Contender.Cycle direct = holding(locker);
      Contender.Cycle queued = behindAFairQueue(direct);
      // Warms up the code of both.
      rate(queued);
      Samples waiting = new Samples();
      Samples yardstick = new Samples();
      try (Lease unrelated = locker.acquire("unrelated", SHORT)) {
        for (int turn = 0; turn < 2 * ROUNDS; turn++) {
          // Each goes first in every other round.
          if ((turn + turn / 2) % 2 == 0) {
            waiting.values().add(rate(direct));
          } else {
            yardstick.values().add(rate(queued));
          }
        }
        Samples ratio = waiting.over(yardstick);
        Table.row(
            "%s | %,.0f | %,.0f | %.2f (%.2f to %.2f) | %s",
            store,
            waiting.median(),
            yardstick.median(),
            ratio.median(),
            ratio.quantile(0),
            ratio.quantile(1),
            unrelated.isHeld() ? "Held" : "Lost");
      }
    }
  }

  private static Contender.Cycle holding(Locker locker) {
    AtomicInteger inside = new AtomicInteger();
    return () -> {
      try (Lease lease = locker.acquire("crowded", PATIENT)) {
        if (inside.incrementAndGet() > 1) {
          throw new IllegalStateException(lease + " has a second holder");
        }
        Thread.sleep(HELD.toMillis());
        inside.decrementAndGet();
      }
    };
  }

  private static Contender.Cycle behindAFairQueue(Contender.Cycle work) {
    Semaphore queue = new Semaphore(1, true);
    return () -> {
      queue.acquire();
      try {
        work.run();
      } finally {
        queue.release();
      }
    };
  }

  /** Starts all threads together, and has each do the work once. */
  private static double rate(Contender.Cycle work) throws Exception {
    return Throughput.rate(Collections.nCopies(THREADS, work), Duration.ZERO);
  }
}
