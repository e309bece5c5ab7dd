package dev.soloist.etcd;

import com.google.common.cache.CacheBuilder;
import dev.soloist.spi.Settings;
import io.etcd.jetcd.KeyValue;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Map;
import java.util.Set;

/**
 * Measures waits that must outlive a process: a minimum hold after a release, and a fixed delay.
 *
 * <p>Each is a key on a lease of its own, so it ends without any host's wall clock. But a lease is
 * rounded up, and starts again when etcd elects a leader. So a wait is also over once this process
 * has known of it for its whole length. Both ways can only err on the late side.
 */
final class Timers {
  private static final Logger LOG = System.getLogger("dev.soloist.etcd");
  private static final Duration NOTABLE_SKEW = Duration.ofMinutes(1);

  /** The leases of the delays that were warned of. */
  private final Set<Long> warned =
      Collections.newSetFromMap(
          CacheBuilder.newBuilder().maximumSize(10_000).<Long, Boolean>build().asMap());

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

  /** Says so, once for each delay, if the run before it was recorded in this host's future. */
  void warnIfAhead(String job, KeyValue timer, Instant recorded, Instant now) {
    if (recorded.isAfter(now.plus(NOTABLE_SKEW)) && warned.add(timer.getLease())) {
      LOG.log(
          Level.WARNING,
          "The last run of job "
              + Settings.quote(job)
              + " is recorded at "
              + recorded
              + ", but this replica's clock says "
              + now
              + ". Its delay is timed by etcd and still holds. Correct the wrong clock.");
    }
  }

  /** Returns whether the entry is a released holder whose time is up. */
  boolean hasLapsed(Entry entry) {
    return entry.holder().released() && left(entry.stored(), entry.keepFor()).isZero();
  }
}
