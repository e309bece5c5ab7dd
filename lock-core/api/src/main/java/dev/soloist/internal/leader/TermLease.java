package dev.soloist.internal.leader;

import static java.util.Objects.requireNonNull;

import dev.soloist.Lease;
import dev.soloist.LockLostException;
import dev.soloist.internal.lease.StoreLease;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The lease as a leader's code sees it. It counts as lost as soon as the term ends, for any reason,
 * while the grant behind it is kept until that code has returned.
 */
final class TermLease implements Lease {
  private final StoreLease grant;
  private final Runnable stepDown;
  private final List<Runnable> callbacks = new ArrayList<>();
  private volatile boolean ended;

  TermLease(StoreLease grant, Runnable stepDown) {
    this.grant = grant;
    this.stepDown = stepDown;
  }

  /** Returns the loss callbacks for the caller to run, or empty if the lease had ended before. */
  Optional<List<Runnable>> end() {
    synchronized (callbacks) {
      if (ended) {
        return Optional.empty();
      }
      ended = true;
      return Optional.of(List.copyOf(callbacks));
    }
  }

  @Override
  public String name() {
    return grant.name();
  }

  @Override
  public long token() {
    return grant.token();
  }

  @Override
  public Optional<Instant> firing() {
    return Optional.empty();
  }

  @Override
  public int attempt() {
    return 1;
  }

  @Override
  public boolean isHeld() {
    return !ended && grant.isHeld();
  }

  @Override
  public boolean isLost() {
    return !isHeld();
  }

  @Override
  public void extend(Duration duration) {
    requireHeld().extend(duration);
  }

  @Override
  public void restartHoldLimits(Duration minHold, Duration maxHold) {
    requireHeld().restartHoldLimits(minHold, maxHold);
  }

  private StoreLease requireHeld() {
    if (ended) {
      throw new LockLostException(name(), "this replica no longer leads");
    }
    return grant;
  }

  @Override
  public void onLost(Runnable callback) {
    requireNonNull(callback, "callback");
    synchronized (callbacks) {
      if (!ended) {
        callbacks.add(callback);
        return;
      }
    }
    callback.run();
  }

  @Override
  public Scope enter() {
    return grant.enter(this, grant.context().options());
  }

  @Override
  public void complete() {
    close();
    if (grant.isLost()) {
      throw grant.notHeld();
    }
  }

  @Override
  public void close() {
    stepDown.run();
  }

  @Override
  public String toString() {
    return grant.toString();
  }
}
