package dev.soloist.internal.registry;

import dev.soloist.LockStoreException;
import dev.soloist.Owner;
import dev.soloist.internal.support.Log;
import dev.soloist.internal.time.Timeline;
import dev.soloist.jobs.Schedule;
import dev.soloist.spi.RecordStore;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.Collection;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Announces this replica and discovers the others. Each beat writes one heartbeat and scans those
 * of the other replicas, however many jobs there are. It also reads the store's clock, unless the
 * {@link Inbox} has just done so.
 */
public final class Membership {
  private static final long FIRST_PERIOD = Duration.ofMillis(500).toNanos();
  private static final Duration NOTABLE_OFFSET = Duration.ofSeconds(2);

  /** The jobs of this replica. */
  public interface Jobs {
    Collection<String> spreadJobs();

    /** Returns whether this replica still has a schedule of the job that passes the test. */
    boolean has(String job, Predicate<Schedule> test);

    /** The agreed time has moved against this replica's. */
    void onClockMoved();

    /** The others may have forgotten this replica's declarations, or it could not write them. */
    void onRejoined();
  }

  public final String id = UUID.randomUUID().toString().substring(0, 13).replace("-", "");
  final Peers peers;
  private final Records records;
  final SharedClock clock;
  private final Timeline timeline;
  private final Owner owner;
  final Jobs jobs;
  private final Executor worker;
  private final ReentrantLock beating = new ReentrantLock();

  // Guarded by beating.
  private @Nullable String version;
  private boolean started;
  private Duration lead = Duration.ZERO;
  private boolean warnedOfClock;

  private volatile boolean closed;
  private volatile boolean clockKnown;
  private volatile @Nullable LockStoreException lastFailure;
  private volatile @Nullable LockStoreException missingRecords;

  public Membership(Records records, SharedClock clock, Timeline timeline, Owner owner, Jobs jobs) {
    this.records = records;
    this.clock = clock;
    this.timeline = timeline;
    this.owner = owner;
    this.jobs = jobs;
    this.worker = timeline.worker("heartbeat", 1);
    this.peers = new Peers(records, clock, timeline, id, owner);
  }

  /** Makes the first beat on this thread, unless that has been done. */
  public void start() {
    beating.lock();
    try {
      if (!started) {
        started = true;
        beatAndRepeat(FIRST_PERIOD);
      }
    } finally {
      beating.unlock();
    }
  }

  /** Makes sure that no firing is judged by this replica's clock alone. */
  public void requireClock() {
    if (!clockKnown) {
      beat();
      LockStoreException failure = lastFailure;
      if (!clockKnown && failure != null) {
        throw failure;
      }
    }
  }

  /** Returns why the store has no records for this replica, or null if it has or may have them. */
  public @Nullable LockStoreException missingRecords() {
    return missingRecords;
  }

  /** The first beats follow each other quickly, so that replicas that start together soon meet. */
  private void beatAndRepeat(long period) {
    beat();
    if (!closed) {
      // Uneven periods narrow down when the others write, and so what their clocks say.
      long due = timeline.now() + ThreadLocalRandom.current().nextLong(period * 4 / 5, period);
      long next = Math.min(2 * period, Heartbeat.PERIOD.toNanos());
      timeline.at(due, () -> worker.execute(() -> beatAndRepeat(next)));
    }
  }

  private void beat() {
    beating.lock();
    try {
      if (!closed) {
        clock.measureUnlessFresh();
        clockKnown |= clock.isTheStores();
        exchangeHeartbeats();
        clockKnown = true;
        lastFailure = null;
      }
    } catch (LockStoreException e) {
      lastFailure = e;
      Log.LOG.log(Level.DEBUG, "A heartbeat failed", e);
    } finally {
      followClock();
      beating.unlock();
    }
  }

  private void exchangeHeartbeats() {
    try {
      peers.scan();
      boolean rejoined = !writeHeartbeat() || missingRecords != null;
      missingRecords = null;
      if (rejoined) {
        jobs.onRejoined();
      }
    } catch (LockStoreException e) {
      if (!records.seemMissing()) {
        throw e;
      }
      missingRecords = e;
    }
  }

  /** Returns false if the last heartbeat had been removed. */
  private boolean writeHeartbeat() {
    String key = Heartbeat.PREFIX + id;
    BitSet spread = new BitSet();
    jobs.spreadJobs().forEach(job -> spread.set(Heartbeat.bitOf(job)));
    Instant own = clock.own();
    String text = new Heartbeat(id, owner, Heartbeat.VERSION, clock.at(own), own, spread).write();
    String written = records.write(key, text, version).orElse(null);
    RecordStore.Entry found = null;
    if (written == null) {
      found = records.read(key).entry();
      version = records.write(key, text, found == null ? null : found.version()).orElse(null);
      return found != null;
    }
    version = written;
    return true;
  }

  private void followClock() {
    Instant own = clock.own();
    Duration now = Duration.between(clock.at(own), own);
    if (now.minus(lead).abs().compareTo(SharedClock.TOLERANCE) > 0) {
      lead = now;
      jobs.onClockMoved();
    }
    boolean notable = now.abs().compareTo(NOTABLE_OFFSET) > 0;
    if (notable && !warnedOfClock) {
      Log.LOG.log(
          Level.WARNING,
          "This replica's clock is about %d s %s %s. Jobs follow the slower clock; synchronise them."
              .formatted(
                  now.abs().toSeconds(),
                  now.isNegative() ? "behind" : "ahead of",
                  clock.isTheStores() ? "the store's" : "the other replicas'"));
    }
    warnedOfClock = notable;
  }

  /** Returns whether a spread job is this replica's, by rendezvous hashing. */
  public boolean isChosenFor(String job) {
    long own = score(id, job);
    return peers.live().stream()
        .noneMatch(
            peer -> peer.spreadJobs().get(Heartbeat.bitOf(job)) && score(peer.id(), job) > own);
  }

  private static long score(String replica, String job) {
    return new SplittableRandom(((long) replica.hashCode() << 32) + job.hashCode()).nextLong();
  }

  /** Removes the heartbeat, unless the store is failing, which closing should not wait for. */
  public void close() {
    closed = true;
    if (lastFailure != null) {
      return;
    }
    beating.lock();
    try {
      if (version != null && lastFailure == null) {
        records.delete(Heartbeat.PREFIX + id, version);
      }
    } catch (LockStoreException e) {
      Log.LOG.log(Level.DEBUG, "The heartbeat was not removed", e);
    } finally {
      beating.unlock();
    }
  }
}
