package dev.soloist.shedlock;

import static java.util.Objects.requireNonNull;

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
 * a job that is guarded under the same name.
 */
public final class SoloistLockProvider implements ExtensibleLockProvider {
  private static final String PREFIX = "shedlock:";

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
   * Takes the lock, or returns empty if it is taken.
   *
   * @throws LockException ShedLock's, if the store fails or the locker is closed
   */
  @Override
  public Optional<SimpleLock> lock(LockConfiguration config) {
    Optional<Lease> granted;
    try {
      granted = locker.tryAcquire(PREFIX + config.getName(), optionsFor(config));
    } catch (dev.soloist.LockException e) {
      throw failure("take", config.getName(), e);
    }
    return granted.flatMap(lease -> hold(lease, config));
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
    if (old == null) {
      return Optional.of(HeldLock.enter(config.getName(), lease, null));
    }
    Optional<SimpleLock> both = Optional.empty();
    try {
      both = old.lock(config).map(oldLock -> HeldLock.enter(config.getName(), lease, oldLock));
      return both;
    } finally {
      if (both.isEmpty()) {
        giveBack(lease, config);
      }
    }
  }

  /** Nothing ran, so {@code lockAtLeastFor} must not keep the name from the next node. */
  private static void giveBack(Lease lease, LockConfiguration config) {
    try (lease) {
      if (!config.getLockAtLeastFor().isZero()) {
        lease.restartHoldLimits(Duration.ZERO, config.getLockAtMostFor());
      }
    } catch (dev.soloist.LockException e) {
      System.getLogger(SoloistLockProvider.class.getName())
          .log(Level.WARNING, lease + " was not used, but may stay taken for lockAtLeastFor", e);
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
