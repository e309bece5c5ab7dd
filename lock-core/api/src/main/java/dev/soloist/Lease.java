package dev.soloist;

import dev.soloist.internal.lease.LeaseScope;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** One grant of a lock. It belongs to whoever has this object, not to a thread. */
public interface Lease extends AutoCloseable {

  /**
   * Returns the innermost lease that this thread has {@linkplain #enter entered}: that of the
   * guarded job or {@code withLock} task that it is running, or of a locked {@linkplain
   * Locker#asLock view}.
   */
  static Optional<Lease> current() {
    return LeaseScope.current();
  }

  /** Returns the lock's name. */
  String name();

  /**
   * Returns the fencing token, which is greater than that of every earlier grant of this name. A
   * resource that refuses a token lower than one it has seen is safe from a paused holder.
   */
  long token();

  /**
   * Returns the nominal time of the firing that this lease runs, if it has one. A lock that is
   * taken inside a job has that job's firing and {@link #attempt}.
   */
  Optional<Instant> firing();

  /** Returns 1, or more where this lease repeats a firing after a crash or an exception. */
  int attempt();

  /**
   * Returns whether the lease is neither closed nor lost, without asking the store. It turns false
   * before the lease can expire in the store, and stays false.
   */
  boolean isHeld();

  /** Returns whether the lease ended, or was found to have ended, before it was closed. */
  boolean isLost();

  /**
   * Makes the lease last for at least the duration from now, but never past its maximum hold.
   *
   * @throws LockLostException if the lease is no longer held
   * @throws LockStoreException if the store did not confirm; the lease keeps its earlier end
   */
  void extend(Duration duration);

  /**
   * Replaces both hold limits with new ones that count from now.
   *
   * @throws LockLostException if the lease is no longer held
   * @throws LockStoreException if the store did not confirm; the earlier limits stay
   */
  void restartHoldLimits(Duration minHold, Duration maxHold);

  /**
   * Runs the callback once, on one of the locker's threads, if the lease is lost; at once on this
   * thread if it already is. A locker runs up to 32 callbacks at a time, so they should be brief.
   */
  void onLost(Runnable callback);

  /**
   * Marks this thread as working under the lease until the scope closes. The lease becomes {@link
   * #current}, and a loss interrupts the thread where the options ask for that. From the first
   * call, {@link Locker#close} waits for this lease to be closed.
   */
  Scope enter();

  /**
   * Closes the lease at the end of successful work, and applies the {@link LossPolicy}.
   *
   * @throws LockLostException if the lease was lost and the policy is to throw
   */
  void complete();

  /**
   * Releases the lock. Any thread may call this, even an interrupted one, and twice is harmless. It
   * does not throw: a release that fails is reported, and retried in the background.
   *
   * <p>Closing a job's lease records no outcome: the end of the job does. A job with more than one
   * {@linkplain JobOptions#withMaxAttempts attempt} also keeps its lock until then.
   */
  @Override
  void close();

  /** A thread's time under a lease. Close it on the thread that entered. */
  interface Scope extends AutoCloseable {
    /** Leaves the scope and clears an interrupt that the loss caused. The lease stays open. */
    @Override
    void close();
  }
}
