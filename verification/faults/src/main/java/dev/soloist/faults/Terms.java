package dev.soloist.faults;

import java.util.concurrent.TimeUnit;

/** What the replicas, the conductor and the checker agree on. Spans are in nanoseconds. */
final class Terms {
  static final long MILLI = 1_000_000;
  static final long SECOND = 1000 * MILLI;

  static final int REPLICAS = 5;

  /** The first replicas are never restarted, so that anything they leak adds up. */
  static final int VETERANS = 2;

  /** The replica that runs release 1, on the stores that release 1 has. */
  static final int OLD_REPLICA = 4;

  static final long LEASE = 2 * SECOND;

  /** The time limit of a call to the store. */
  static final long TIMEOUT = SECOND;

  static final long BEAT = 40 * MILLI;
  static final long PERIOD_MILLIS = 1000;
  static final long PERIOD = PERIOD_MILLIS * MILLI;
  static final long FIXED_DELAY = 700 * MILLI;
  static final int PERMITS = 2;

  private Terms() {}

  static void sleep(long nanos) throws InterruptedException {
    TimeUnit.NANOSECONDS.sleep(nanos);
  }

  interface Body {
    void run() throws Exception;
  }

  /** Starts a thread. What the body throws goes to the handler of uncaught exceptions. */
  static Thread daemon(String name, Body body) {
    Runnable unchecked =
        () -> {
          try {
            body.run();
          } catch (Exception e) {
            throw new IllegalStateException(e);
          }
        };
    Thread thread = new Thread(unchecked, "faults-" + name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
