package dev.soloist;

import static java.util.Objects.requireNonNull;

import dev.soloist.internal.acquire.ThreadPerRequest;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.StoreUrl;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * Takes named locks in a store that replicas share, and keeps them renewed. Make one per
 * application, and close it at shutdown.
 *
 * <p>A name is any text of 1 to 512 UTF-8 bytes without control characters, and is case-sensitive.
 * Any other name is an {@link IllegalArgumentException}. A failure of the store is always a {@link
 * LockStoreException}, never "busy".
 */
public interface Locker extends AutoCloseable {

  /**
   * Connects to the store that the URL names, with default settings.
   *
   * @throws IllegalArgumentException if the URL is wrong, or its store's module is missing
   * @throws LockStoreException if the store cannot be reached or refuses the credentials
   */
  static Locker open(String url) {
    return builder(url).build();
  }

  /** Starts a locker on the store that the URL names. */
  static LockerBuilder builder(String url) {
    StoreUrl parsed = StoreUrl.parse(url);
    return new LockerBuilder(
        clock ->
            clock instanceof ManualClock && parsed.scheme().equals(MemoryStoreProvider.SCHEME)
                ? MemoryStoreProvider.open(parsed, clock)
                : LockStore.open(parsed));
  }

  /**
   * Starts a locker on a store. Closing the locker closes the store, but never a client or data
   * source that the store was given.
   */
  static LockerBuilder builder(LockStore store) {
    requireNonNull(store, "store");
    return new LockerBuilder(clock -> store);
  }

  /** Takes the lock with the locker's default options, or returns empty if it is busy. */
  default Optional<Lease> tryAcquire(String name) {
    return tryAcquire(name, LockOptions.defaults());
  }

  /**
   * Takes the lock, or returns empty if it is still busy when the options' wait is over.
   *
   * @throws LockInterruptedException if the thread is interrupted while it waits
   */
  Optional<Lease> tryAcquire(String name, LockOptions options);

  /** Takes the lock with the locker's default options, or throws {@link LockBusyException}. */
  default Lease acquire(String name) {
    return acquire(name, LockOptions.defaults());
  }

  /**
   * Takes the lock.
   *
   * @throws LockBusyException if it is still busy when the options' wait is over
   * @throws LockInterruptedException if the thread is interrupted while it waits
   */
  Lease acquire(String name, LockOptions options);

  /** As {@link #acquireAsync(String, LockOptions)}, with the locker's default options. */
  default CompletableFuture<Lease> acquireAsync(String name) {
    return acquireAsync(name, LockOptions.defaults());
  }

  /**
   * Takes the lock without blocking the caller, and holds no thread while it waits. It waits in the
   * same line as {@link #acquire}, and the future fails with what that would throw. The lease is
   * never reentrant. Closing it blocks for one round trip.
   *
   * <p>To give up, cancel the returned future or complete it otherwise, as {@code orTimeout} does.
   * A grant that comes too late is then released. If {@code cancel} returns false, the future may
   * have a lease, which is yours to close. Cancelling a stage that was derived from the future does
   * not reach it. The future completes on one of the locker's threads, which may be blocked.
   *
   * <p>The default implementation, for other lockers than Soloist's own, waits on a new thread.
   */
  default CompletableFuture<Lease> acquireAsync(String name, LockOptions options) {
    return ThreadPerRequest.start(() -> acquire(name, options.withReentrant(false)));
  }

  /** As {@link #withLock(String, LockOptions, LockTask)}, with the locker's default options. */
  default <T extends @Nullable Object, E extends Throwable> T withLock(
      String name, LockTask<T, E> task) throws E {
    return withLock(name, LockOptions.defaults(), task);
  }

  /**
   * Runs the task on this thread under the lock, and returns its result. The task's own exception
   * reaches the caller unchanged.
   *
   * @throws LockBusyException if the lock is busy; the task has not run
   * @throws LockLostException if the lease was lost, unless the {@link LossPolicy} says otherwise;
   *     always if it was lost before the task started, which has then not run
   */
  <T extends @Nullable Object, E extends Throwable> T withLock(
      String name, LockOptions options, LockTask<T, E> task) throws E;

  /** As {@link #asLock(String, LockOptions)}, with the locker's default options. */
  default Lock asLock(String name) {
    return asLock(name, LockOptions.defaults());
  }

  /**
   * Views a name as a {@link Lock}: owned by a thread, reentrant, and without conditions. All views
   * of a name on this locker are the same lock. Between {@code lock} and {@code unlock} the thread
   * has {@linkplain Lease#enter entered} the lease, as in {@code withLock}: closing the locker
   * waits for it, and a loss interrupts it if the options say so. {@code unlock} acts as {@link
   * Lease#complete}.
   */
  Lock asLock(String name, LockOptions options);

  /**
   * Prepares this replica's candidacy for leading under the name. Elections and locks share their
   * names.
   */
  default Election.Builder election(String name) {
    throw new UnsupportedOperationException(
        getClass().getName() + " has no elections. If it wraps a locker, pass this call on to it.");
  }

  /** Returns the guard that runs jobs once per firing on this locker. */
  JobGuard jobs();

  /** Returns the operator's view of the store. */
  LockAdmin admin();

  /** Returns the listeners and the tracer. Empty for a locker that Soloist did not build. */
  default Optional<LockObservers> observers() {
    return Optional.empty();
  }

  /** Returns how many leases this locker holds now. */
  int heldLeases();

  /**
   * Refuses new work, tells leaders to stop, and keeps renewing until running work ends or the
   * {@linkplain LockerBuilder#drainTimeout drain timeout} passes. Running work is a job, a leader,
   * a {@code withLock} task, a locked {@linkplain #asLock view}, or a lease that was {@linkplain
   * Lease#enter entered}; it may still take further locks. Then every lease that is still open is
   * told of its loss, named in a warning and released, and the store is closed.
   */
  @Override
  void close();
}
