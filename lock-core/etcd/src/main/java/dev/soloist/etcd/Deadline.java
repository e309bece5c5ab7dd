package dev.soloist.etcd;

import java.lang.management.ManagementFactory;
import java.time.Duration;

/**
 * The time limit of one store operation. Not safe to share between threads.
 *
 * <p>A JVM's first requests load much of gRPC, Netty and protobuf, which takes longer than the
 * timeout on a small share of a CPU. So until etcd has answered one of the JVM's transactions, the
 * timeout starts again whenever classes have been loaded. A silent server stops that progress, and
 * so still times out.
 */
final class Deadline {
  private static final Duration MAX_LOADING = Duration.ofSeconds(60);

  /** A runtime made with jlink may lack the module that counts classes. */
  private static volatile boolean cold =
      ModuleLayer.boot().findModule("java.management").isPresent();

  private final Duration timeout;
  private final long start = System.nanoTime();
  private long classes;
  private long loadingNanos;

  Deadline(Duration timeout) {
    this.timeout = timeout;
  }

  /** Notes that this JVM has loaded all that a transaction needs. */
  static void warmedUp() {
    if (cold) {
      cold = false;
    }
  }

  /** Returns the longest that an operation with this timeout can take if it starts now. */
  static Duration longest(Duration timeout) {
    return cold ? timeout.plus(MAX_LOADING) : timeout;
  }

  /** Returns the {@link System#nanoTime} at which the operation began. */
  long start() {
    return start;
  }

  Duration timeout() {
    return timeout;
  }

  /** Returns the nanoseconds that are left, which may be more than at the last look. */
  long left() {
    long loaded = cold ? ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount() : 0;
    long elapsed = System.nanoTime() - start;
    // Also true, one last time, for an operation that was under way when the JVM got warm.
    if (loaded != classes) {
      classes = loaded;
      loadingNanos = Math.min(elapsed, MAX_LOADING.toNanos());
    }
    return timeout.toNanos() + loadingNanos - elapsed;
  }
}
