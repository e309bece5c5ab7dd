package dev.soloist.faults;

import static dev.soloist.faults.Terms.BEAT;
import static dev.soloist.faults.Terms.LEASE;
import static dev.soloist.faults.Terms.MILLI;
import static dev.soloist.faults.Terms.SECOND;
import static dev.soloist.faults.Terms.daemon;
import static dev.soloist.faults.Terms.sleep;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.soloist.Firing;
import dev.soloist.LockLostException;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.StoreUrl;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Scanner;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Semaphore;
import java.util.logging.LogManager;
import java.util.regex.Pattern;

/**
 * One life of a replica. A first line of input stops its work, a second closes its locker, and the
 * end of input ends it, so that it never outlives the conductor.
 */
final class ReplicaMain {
  static final String URL_VARIABLE = "SOLOIST_FAULTS_URL";

  /** Threads of the whole JVM, not of a locker: the JDK's pools, and the drivers' cleaners. */
  private static final Pattern SHARED_THREADS =
      Pattern.compile(
          "faults-.*|ForkJoinPool\\.commonPool.*|CompletableFutureDelayScheduler|Cleaner-0"
              + "|mysql-cj-abandoned-connection-cleanup|BufferPoolPruner-.*");

  private static final long THREAD_PATIENCE = 20 * SECOND;

  private ReplicaMain() {}

  /**
   * Takes: folder, process name, replica, seed, counter port, broken, true wall clock offset, jobs.
   */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    // The history has every failure, and a log with their stack traces would cost most of the CPU.
    LogManager.getLogManager().reset();
    Set<Thread> atStart = Thread.getAllStackTraces().keySet();
    Journal journal = new Journal(Path.of(arguments[0]), arguments[1]);
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, e) -> {
          e.printStackTrace();
          journal.write(Event.Type.ERROR, thread.getName(), e);
        });
    Semaphore orders = new Semaphore(0);
    Thread input = daemon("input", () -> listen(orders));
    daemon("beat", () -> beat(journal));

    Locker locker = connect(arguments[1], Boolean.parseBoolean(arguments[5]));
    journal.write(Event.Type.READY, arguments[2], wallOffset() - Long.parseLong(arguments[6]));
    Workload workload = new Workload(locker, journal, Integer.parseInt(arguments[4]));
    workload.start(
        Integer.parseInt(arguments[7]), new SplittableRandom(Long.parseLong(arguments[3])));
    report();

    orders.acquire();
    workload.stop();
    collectH2Sockets();
    journal.write(Event.Type.IDLE, locker.heldLeases());
    report();

    orders.acquire();
    locker.close();
    journal.write(Event.Type.CLOSED, threadsLeft(atStart).toArray());
    report();
    input.join();
  }

  /** Returns the wall clock less the monotonic one, in milliseconds. */
  static long wallOffset() {
    return System.currentTimeMillis() - System.nanoTime() / MILLI;
  }

  /**
   * H2's driver drops a socket that has timed out without closing it. The locker is still open, so
   * this frees nothing that the store holds.
   */
  private static void collectH2Sockets() {
    if (requireNonNull(System.getenv(URL_VARIABLE)).startsWith("jdbc:h2:")) {
      System.gc();
    }
  }

  private static void report() {
    System.out.println();
  }

  private static void listen(Semaphore orders) {
    new Scanner(System.in, UTF_8).tokens().forEach(order -> orders.release());
    Runtime.getRuntime().halt(0);
  }

  private static void beat(Journal journal) {
    try (RandomAccessFile load = new RandomAccessFile("/proc/loadavg", "r")) {
      byte[] buffer = new byte[128];
      while (true) {
        load.seek(0);
        // As in "0.20 0.18 0.12 3/80 11206", where 3 threads are runnable.
        String line = new String(buffer, 0, load.read(buffer), UTF_8);
        int slash = line.indexOf('/');
        journal.write(Event.Type.BEAT, line.substring(line.lastIndexOf(' ', slash) + 1, slash));
        sleep(BEAT);
      }
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns once a first lock has worked. The conductor bounds the wait. */
  private static Locker connect(String process, boolean broken) throws InterruptedException {
    LockStore store = LockStore.open(StoreUrl.parse(requireNonNull(System.getenv(URL_VARIABLE))));
    Locker locker =
        Locker.builder(broken ? BrokenStore.around(store) : store)
            .defaults(LockOptions.defaults().withLease(Duration.ofNanos(LEASE)))
            .nodeName(process)
            .checkOnStart(false)
            .build();
    while (true) {
      try {
        locker.jobs().run(process, Firing.manual(), lease -> {});
        return locker;
      } catch (LockStoreException | LockLostException e) {
        System.err.println("Not ready yet: " + e);
        sleep(SECOND / 5);
      }
    }
  }

  private static List<String> threadsLeft(Set<Thread> atStart) throws InterruptedException {
    long deadline = System.nanoTime() + THREAD_PATIENCE;
    while (true) {
      List<String> left =
          Thread.getAllStackTraces().keySet().stream()
              .filter(thread -> !atStart.contains(thread))
              .map(thread -> thread.getName().replace(' ', '_'))
              .filter(SHARED_THREADS.asMatchPredicate().negate())
              .toList();
      if (left.isEmpty() || System.nanoTime() > deadline) {
        return left;
      }
      sleep(SECOND / 10);
    }
  }
}
