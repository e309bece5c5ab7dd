package dev.soloist;

import static java.util.Objects.requireNonNull;

import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/** The {@link Locker} that the builder makes. */
final class EngineLocker implements Locker {
  private final Engine engine;
  private final OptionValues defaults;
  private final Duration drainTimeout;
  private final JobGuard jobs;
  private final Reentrancy reentrancy = new Reentrancy();
  private final LockView.Holds viewHolds = new LockView.Holds();

  /** A lease, or else the holder that was in the way, if known. */
  private record Attempt(@Nullable Lease lease, @Nullable Holder holder) {
    Lease orThrow(String name) {
      if (lease == null) {
        throw new LockBusyException(name, holder);
      }
      return lease;
    }
  }

  EngineLocker(Engine engine, LockOptions defaults, Duration drainTimeout) {
    this.engine = engine;
    this.defaults = defaults.values;
    this.drainTimeout = drainTimeout;
    this.jobs = new EngineJobGuard(engine, defaults.values);
  }

  @Override
  public Optional<Lease> tryAcquire(String name, LockOptions options) {
    return Optional.ofNullable(attempt(name, options, false).lease());
  }

  @Override
  public Lease acquire(String name, LockOptions options) {
    return attempt(name, options, false).orThrow(name);
  }

  @Override
  public <T extends @Nullable Object, E extends Throwable> T withLock(
      String name, LockOptions options, LockTask<T, E> task) throws E {
    requireNonNull(task, "task");
    try (Lease lease = attempt(name, options, true).orThrow(name)) {
      if (!lease.isHeld()) {
        throw new LockLostException(name, "it ended before the task could start");
      }
      T result;
      try (Lease.Scope scope = lease.enter()) {
        result = task.run(lease);
      }
      lease.complete();
      return result;
    }
  }

  /** As {@link #tryAcquire}, for a caller that will run work under the lease. */
  Optional<Lease> tryAcquireForWork(String name, LockOptions options) {
    return Optional.ofNullable(attempt(name, options, true).lease());
  }

  private Attempt attempt(String name, LockOptions options, boolean working) {
    Settings.name("lock name", name);
    OptionValues terms = options.values.over(defaults);
    OptionValues.checkHoldLimits(terms.minHold(), terms.maxHold());
    Lease inner = terms.reentrant() ? reentrancy.reenter(name, terms) : null;
    if (inner != null) {
      return new Attempt(inner, null);
    }
    Acquisition acquisition = new Acquisition(engine, name, terms, null, working);
    Acquisition.Answer answer = acquisition.run();
    if (answer instanceof Acquisition.Got got) {
      return new Attempt(terms.reentrant() ? reentrancy.outermost(got.lease()) : got.lease(), null);
    }
    if (answer instanceof Acquisition.Refused refused
        && refused.result() instanceof AcquireResult.Busy busy) {
      acquisition.report(
          Level.DEBUG, LockEvent.Type.BUSY, busy.holder() == null ? null : busy.holder().owner());
      return new Attempt(null, busy.holder());
    }
    LockException closed =
        new LockException("Lock " + Settings.quote(name) + " was not taken: the locker is closed");
    acquisition.report(Level.DEBUG, LockEvent.Type.ABANDONED, closed);
    throw closed;
  }

  @Override
  public Lock asLock(String name, LockOptions options) {
    return new LockView(this, Settings.name("lock name", name), options.reentrant(), viewHolds);
  }

  @Override
  public JobGuard jobs() {
    return jobs;
  }

  @Override
  public LockAdmin admin() {
    return new EngineAdmin(engine);
  }

  @Override
  public int heldLeases() {
    return engine.heldLeases();
  }

  @Override
  public void close() {
    engine.close(drainTimeout);
  }

  @Override
  public String toString() {
    return "Locker on " + engine.store;
  }
}
