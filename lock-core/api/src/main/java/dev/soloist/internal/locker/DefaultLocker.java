package dev.soloist.internal.locker;

import static java.util.Objects.requireNonNull;

import dev.soloist.Election;
import dev.soloist.Holder;
import dev.soloist.JobGuard;
import dev.soloist.Lease;
import dev.soloist.LockAdmin;
import dev.soloist.LockBusyException;
import dev.soloist.LockLostException;
import dev.soloist.LockObservers;
import dev.soloist.LockOptions;
import dev.soloist.LockTask;
import dev.soloist.Locker;
import dev.soloist.internal.acquire.Acquirer;
import dev.soloist.internal.acquire.Acquisition;
import dev.soloist.internal.acquire.Answer;
import dev.soloist.internal.acquire.Purpose;
import dev.soloist.internal.bridge.ApiBridge;
import dev.soloist.internal.event.Events;
import dev.soloist.internal.job.BareFirings;
import dev.soloist.internal.job.Contests;
import dev.soloist.internal.leader.ElectionBuilder;
import dev.soloist.internal.leader.Elections;
import dev.soloist.internal.lease.Reentrancy;
import dev.soloist.internal.lease.StoreLease;
import dev.soloist.internal.options.LockSettings;
import dev.soloist.internal.registry.JobRecords;
import dev.soloist.internal.registry.Records;
import dev.soloist.internal.registry.Registry;
import dev.soloist.internal.registry.Requests;
import dev.soloist.internal.registry.SharedClock;
import dev.soloist.internal.schedule.Registrations;
import dev.soloist.internal.time.Timeline;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Settings;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/** The {@link Locker} that the builder makes. */
public final class DefaultLocker implements Locker {
  private final LockStore store;
  private final Timeline timeline;
  private final Events events;
  private final Acquirer acquirer;
  private final LockAdmin admin;
  private final LockSettings defaults;
  private final Duration drainTimeout;
  private final JobGuard jobs;
  private final JobRecords jobRecords;
  private final Registrations registrations;
  private final Elections elections;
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

  public DefaultLocker(
      LockStore store,
      Clock clock,
      Timeline timeline,
      Events events,
      LockSettings defaults,
      Duration drainTimeout) {
    this.store = store;
    this.timeline = timeline;
    this.events = events;
    this.defaults = defaults;
    this.drainTimeout = drainTimeout;
    this.acquirer = new Acquirer(store, clock, timeline, events);
    Records records = new Records(store, timeline);
    SharedClock shared = new SharedClock(store, clock, timeline);
    this.jobRecords = new JobRecords(records, timeline);
    Contests contests = new Contests(acquirer, store, jobRecords, clock, shared, timeline);
    this.registrations =
        new Registrations(store, contests, records, jobRecords, shared, timeline, events);
    BareFirings bare = new BareFirings(contests, store, jobRecords, timeline);
    this.jobs = new DefaultJobGuard(bare, registrations, clock, defaults, drainTimeout);
    Registry registry = new Registry(store, records, jobRecords, shared);
    Requests requests =
        new Requests(
            registry,
            records,
            jobRecords,
            shared,
            events.owner(),
            job -> registrations.onRequests(job::equals));
    this.admin =
        new DefaultAdmin(store, clock, timeline, acquirer, registry, requests, registrations);
    this.elections = new Elections(acquirer, admin, timeline, drainTimeout);
  }

  @Override
  public Optional<Lease> tryAcquire(String name, LockOptions options) {
    return Optional.ofNullable(attempt(name, options, Purpose.LEASE).lease());
  }

  @Override
  public Lease acquire(String name, LockOptions options) {
    return attempt(name, options, Purpose.LEASE).orThrow(name);
  }

  @Override
  public CompletableFuture<Lease> acquireAsync(String name, LockOptions options) {
    CompletableFuture<Lease> lease = new CompletableFuture<>();
    acquirer.request(name, settings(name, options), null, null, Purpose.LEASE).runAsync(lease);
    return lease;
  }

  @Override
  public <T extends @Nullable Object, E extends Throwable> T withLock(
      String name, LockOptions options, LockTask<T, E> task) throws E {
    requireNonNull(task, "task");
    try (Lease lease = attempt(name, options, Purpose.WORK).orThrow(name)) {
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
    return Optional.ofNullable(attempt(name, options, Purpose.WORK).lease());
  }

  private Attempt attempt(String name, LockOptions options, Purpose purpose) {
    LockSettings settings = settings(name, options);
    Lease inner = settings.reentrant() ? reentrancy.reenter(name, settings) : null;
    if (inner != null) {
      return new Attempt(inner, null);
    }
    Acquisition acquisition = acquirer.request(name, settings, null, null, purpose);
    Answer answer = acquisition.run();
    if (answer instanceof Answer.Got got) {
      StoreLease lease = got.lease();
      if (purpose == Purpose.WORK && !lease.isHeld()) {
        lease.close();
        throw new LockLostException(name, "it ended before the work could start");
      }
      return new Attempt(settings.reentrant() ? reentrancy.outermost(lease) : lease, null);
    }
    return new Attempt(null, acquisition.reportRefusal(answer));
  }

  private LockSettings settings(String name, LockOptions options) {
    Settings.name("lock name", name);
    LockSettings settings = ApiBridge.get().settings(options).over(defaults);
    LockSettings.checkHoldLimits(settings.minHold(), settings.maxHold());
    return settings;
  }

  @Override
  public Lock asLock(String name, LockOptions options) {
    return new LockView(this, Settings.name("lock name", name), options.reentrant(), viewHolds);
  }

  @Override
  public Election.Builder election(String name) {
    return new ElectionBuilder(elections, Settings.name("leader name", name), defaults.lease());
  }

  @Override
  public JobGuard jobs() {
    return jobs;
  }

  @Override
  public LockAdmin admin() {
    return admin;
  }

  @Override
  public Optional<LockObservers> observers() {
    return Optional.of(events);
  }

  @Override
  public int heldLeases() {
    return acquirer.heldLeases();
  }

  @Override
  public void close() {
    elections.stopAll();
    acquirer.close(
        drainTimeout,
        () -> {
          registrations.close();
          jobRecords.close();
          events.close();
          timeline.stop();
          store.close();
        });
  }

  @Override
  public String toString() {
    return "Locker on " + store;
  }
}
