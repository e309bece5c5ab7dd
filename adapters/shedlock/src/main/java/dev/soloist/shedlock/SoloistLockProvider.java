package dev.soloist.shedlock;

import static java.util.Objects.requireNonNull;

import dev.soloist.JobRun;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Optional;
import net.javacrumbs.shedlock.core.ClockProvider;
import net.javacrumbs.shedlock.core.ExtensibleLockProvider;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.support.LockException;
import org.jspecify.annotations.Nullable;

/**
 * A {@link LockProvider} for ShedLock 5 to 7 that keeps its locks in a {@link Locker}'s store.
 *
 * <p>The locker's lease is renewed for as long as the lock is held, up to {@code lockAtMostFor}, so
 * a crashed holder's lock is free after one lease, though never before {@code lockAtLeastFor}. An
 * unlock that comes late never frees a successor. From {@code lock} to {@code unlock}, the locking
 * thread finds the lease and its fencing token in {@link Lease#current}.
 *
 * <p>ShedLock's {@code billing} is {@code shedlock:billing} in the store, so it never contends with
 * a job that is guarded under the same name. While {@code billing} is {@linkplain
 * dev.soloist.LockAdmin#pause paused}, the lock is refused.
 */
public final class SoloistLockProvider implements ExtensibleLockProvider {
  private static final String PREFIX = "shedlock:";
  private static final System.Logger LOG = System.getLogger(SoloistLockProvider.class.getName());

  /**
   * A lock that is shorter can run out before a healthy store answers. ShedLock's contract for
   * providers has it handed over all the same.
   */
  private static final Duration SHORTEST_CHECKED = Duration.ofSeconds(1);

  private final Locker locker;
  private final @Nullable LockProvider old;

  /** Makes a provider on the locker, which it never closes. */
  public SoloistLockProvider(Locker locker) {
    this(requireNonNull(locker, "locker"), null);
  }

  private SoloistLockProvider(Locker locker, @Nullable LockProvider old) {
    this.locker = locker;
    this.old = old;
  }

  /**
   * Returns a provider that holds each lock in the old provider as well. Its nodes exclude both
   * those that still use only the old provider and those that already use only Soloist.
   */
  public SoloistLockProvider alongside(LockProvider old) {
    return new SoloistLockProvider(locker, requireNonNull(old, "old"));
  }

  /**
   * Takes the lock, or returns empty if it is taken or its name is paused.
   *
   * @throws LockException ShedLock's, if the store fails, the locker is closed, or the lease is
   *     lost before it can be returned
   */
  @Override
  public Optional<SimpleLock> lock(LockConfiguration config) {
    Optional<Lease> granted;
    try {
      if (isPaused(config.getName())) {
        LOG.log(
            Level.INFO, "Lock " + Settings.quote(config.getName()) + " is refused: it is paused");
        return Optional.empty();
      }
      granted = locker.tryAcquire(PREFIX + config.getName(), optionsFor(config));
    } catch (dev.soloist.LockException e) {
      throw failure("take", config.getName(), e);
    }
    return granted.flatMap(lease -> hold(lease, config));
  }

  /** A job of that name has passed this check with its claim, and a pause lets its run go on. */
  private boolean isPaused(String name) {
    return !name.isEmpty()
        && JobRun.current().filter(job -> job.lease().name().equals(name)).isEmpty()
        && locker.admin().inspect(name).paused();
  }

  private static LockOptions optionsFor(LockConfiguration config) {
    Duration atMost = Settings.positive("lockAtMostFor", config.getLockAtMostFor());
    Duration atLeast = Duration.between(ClockProvider.now(), config.getLockAtLeastUntil());
    // A rerun has used up an attempt, and the crashed run's lock may outlast its job's lease.
    boolean rerun = Lease.current().filter(job -> job.attempt() > 1).isPresent();
    return LockOptions.defaults()
        .exclusive()
        .withReentrant(false)
        .withAutoRenew(true)
        .withWait(rerun ? atMost : Duration.ZERO)
        .withMaxHold(atMost)
        .withMinHold(clamp(atLeast, atMost));
  }

  private static Duration clamp(Duration value, Duration most) {
    return value.isNegative() ? Duration.ZERO : value.compareTo(most) > 0 ? most : value;
  }

  private Optional<SimpleLock> hold(Lease lease, LockConfiguration config) {
    SimpleLock held = null;
    try {
      requireHeld(lease, config, null);
      SimpleLock oldLock = null;
      if (old != null) {
        oldLock = old.lock(config).orElse(null);
        if (oldLock == null) {
          return Optional.empty();
        }
        requireHeld(lease, config, oldLock);
      }
      held = HeldLock.enter(config.getName(), lease, oldLock);
      return Optional.of(held);
    } finally {
      if (held == null) {
        giveBack(lease, config);
      }
    }
  }

  private static void requireHeld(
      Lease lease, LockConfiguration config, @Nullable SimpleLock oldLock) {
    if (lease.isHeld() || config.getLockAtMostFor().compareTo(SHORTEST_CHECKED) < 0) {
      return;
    }
    if (oldLock != null) {
      oldLock.unlock();
    }
    throw new LockException(
        "Lock "
            + Settings.quote(config.getName())
            + " was lost before the work could start. Check the store and any old provider for slow"
            + " answers, or set a longer lease and lockAtMostFor");
  }

  /** Nothing ran, so {@code lockAtLeastFor} must not keep the name from the next node. */
  private static void giveBack(Lease lease, LockConfiguration config) {
    try (lease) {
      if (lease.isHeld() && !config.getLockAtLeastFor().isZero()) {
        lease.restartHoldLimits(Duration.ZERO, config.getLockAtMostFor());
      }
    } catch (dev.soloist.LockException e) {
      LOG.log(Level.WARNING, lease + " was not used, but may stay taken for lockAtLeastFor", e);
    }
  }

  /** ShedLock 5 and 6 have no constructor that takes only a cause. */
  static LockException failure(String verb, String name, RuntimeException cause) {
    return new LockException(
        "Could not " + verb + " lock " + Settings.quote(name) + ": " + cause.getMessage(), cause);
  }

  @Override
  public String toString() {
    return "SoloistLockProvider on " + locker.admin().describe();
  }
}
