package dev.soloist.etcd;

import com.google.common.cache.CacheBuilder;
import io.etcd.jetcd.KeyValue;
import java.time.Duration;
import java.util.Map;

/**
 * Measures waits that must outlive a process: a minimum hold after a release, and a fixed delay.
 *
 * <p>Each is a key on a lease of its own, so it ends without any host's wall clock. But a lease is
 * rounded up, and starts again when etcd elects a leader. So a wait is also over once this process
 * has known of it for its whole length. Both ways can only err on the late side.
 */
final class Timers {
  /** By lease id. Forgetting one costs precision, never safety. */
  private final Map<Long, Long> firstSeen =
      CacheBuilder.newBuilder().maximumSize(10_000).<Long, Long>build().asMap();

  /** Notes a wait that this process has just begun. */
  void started(EtcdLease lease) {
    firstSeen.put(lease.id(), System.nanoTime());
  }

  /** Returns the most that can be left of the wait that the key stands for, or zero. */
  Duration left(KeyValue timer, Duration length) {
    long since = firstSeen.computeIfAbsent(timer.getLease(), id -> System.nanoTime());
    Duration left = length.minusNanos(System.nanoTime() - since);
    return left.isNegative() ? Duration.ZERO : left;
  }

  /** Returns whether the entry is a released holder whose time is up. */
  boolean hasLapsed(Entry entry) {
    return entry.holder().released() && left(entry.stored(), entry.keepFor()).isZero();
  }
}
