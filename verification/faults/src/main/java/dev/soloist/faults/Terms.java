package dev.soloist.faults;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** What the replicas, the conductor and the checker agree on. Spans are in nanoseconds. */
final class Terms {
  static final long MILLI = 1_000_000;
  static final long SECOND = 1000 * MILLI;

  static final int REPLICAS = 5;

  /** The first replicas are never restarted, so that anything they leak adds up. */
  static final int VETERANS = 2;

  static final long LEASE = 2 * SECOND;

  /** The time limit of a call to the store. */
  static final long TIMEOUT = SECOND;

  static final long BEAT = 40 * MILLI;
  static final long PERIOD_MILLIS = 250;

  /** Exclusive, and held for longer than a lease, so that most faults strike a holder. */
  static final List<String> LEADERS = List.of("leader-0", "leader-1", "leader-2");

  /** Exclusive, and held briefly. */
  static final String HOT = "hot";

  static final String READ_WRITE = "read-write";
  static final String POOL = "pool";
  static final int PERMITS = 2;

  static final List<String> LOCKS =
      Stream.concat(LEADERS.stream(), Stream.of(POOL, READ_WRITE, HOT)).toList();

  private Terms() {}

  static String job(int index) {
    return "job-" + index;
  }

  static void sleep(long nanos) throws InterruptedException {
    TimeUnit.NANOSECONDS.sleep(nanos);
  }

  static Thread daemon(String name, Runnable body) {
    Thread thread = new Thread(body, "faults-" + name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
