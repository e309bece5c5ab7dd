package dev.soloist.internal.acquire;

import dev.soloist.LockEvent;
import dev.soloist.LockException;
import dev.soloist.LockLostException;
import dev.soloist.LockStoreException;
import dev.soloist.internal.bridge.ApiBridge;
import dev.soloist.internal.bridge.RequestContext;
import dev.soloist.internal.lease.LeaseTimes;
import dev.soloist.internal.lease.Releaser;
import dev.soloist.internal.lease.RunEnd;
import dev.soloist.internal.lease.StoreLease;
import dev.soloist.internal.options.LockSettings;
import dev.soloist.internal.support.Log;
import dev.soloist.internal.support.StoreCalls;
import dev.soloist.internal.time.Timeline;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Claim;
import dev.soloist.spi.LockStore;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** One request for a lock: asks the store, waits and asks again, and leaves nothing if it fails. */
public final class Acquisition {
  private static final long FIRST_POLL = Duration.ofMillis(20).toNanos();
  private static final long SLOWEST_POLL = Duration.ofMillis(500).toNanos();
  private static final long SOONEST_POLL = Duration.ofMillis(1).toNanos();

  /** How long a request that does not wait still gives a holder that is about to release. */
  private static final long MOMENT = Duration.ofSeconds(2).toNanos();

  private final Acquirer acquirer;
  private final LockStore store;
  private final Timeline timeline;
  private final RequestContext context;
  private final AcquireRequest request;
  private final boolean working;
  private final long startedAt;
  private long sentAt;

  /** Whether the store may have a grant or a place in line under this request's id. */
  private boolean leftTraces;

  /** Whether the store has reported this id as lost since it was last asked. */
  private volatile boolean lossReported;

  Acquisition(
      Acquirer acquirer,
      RequestContext context,
      @Nullable Claim claim,
      Purpose purpose,
      @Nullable Instant realFiring) {
    this.acquirer = acquirer;
    this.store = acquirer.store;
    this.timeline = acquirer.timeline;
    this.context = context.claiming(claim);
    this.working = purpose != Purpose.LEASE;
    this.startedAt = timeline.now();
    LockSettings options = context.options();
    this.request =
        new AcquireRequest(
            context.name(),
            acquirer.nextHolderId(purpose.mark(realFiring)),
            options.mode(),
            context.owner(),
            StoreCalls.millis(Math.min(options.lease().toNanos(), options.maxHold().toNanos())),
            StoreCalls.millis(options.minHold().toNanos()),
            !options.waitTime().isZero(),
            claim);
  }

  /** Unless the answer is a lease, the caller must {@link #report} it. */
  public Answer run() {
    Releaser releaser = acquirer.releaser;
    acquirer.requestBegan(request.holderId(), this);
    try {
      releaser.requireRoom();
      Answer answer = request.waiting() ? waitInQueue() : tryOnce();
      if (leftTraces && !(answer instanceof Answer.Got)) {
        releaser.releaseQuietly(undo());
      }
      return answer;
    } catch (RuntimeException | Error e) {
      if (leftTraces && e instanceof LockStoreException) {
        // In the background: the caller has waited for a failing store long enough.
        releaser.retryLater(undo());
      } else if (leftTraces) {
        releaser.releaseQuietly(undo());
      }
      reportFailure(e);
      throw e;
    } finally {
      acquirer.requestEnded(request.holderId());
    }
  }

  void noteLoss() {
    lossReported = true;
  }

  /** Publishes the last event of a request that got no lease. */
  public void report(Level level, LockEvent.Type type, @Nullable Object detail) {
    acquirer.events.publishLast(level, context, event(type, 0, detail), false);
  }

  /** Publishes the last event of a request that ended in an exception. */
  public void reportFailure(Throwable failure) {
    if (failure instanceof LockStoreException) {
      report(Level.ERROR, LockEvent.Type.STORE_ERROR, failure);
    } else {
      report(Level.DEBUG, LockEvent.Type.ABANDONED, failure);
    }
  }

  private Answer tryOnce() {
    while (acquirer.admitsThisThread()) {
      AcquireResult result = ask();
      if (!isHeldForAMoment(result) || Thread.currentThread().isInterrupted()) {
        return answer(result);
      }
      pause(new Semaphore(0), sentAt + jittered(FIRST_POLL));
    }
    return new Answer.Closed();
  }

  private boolean isHeldForAMoment(AcquireResult result) {
    return result instanceof AcquireResult.Busy busy
        && busy.holder() != null
        && Purpose.isMomentary(busy.holder().id())
        && timeline.now() - startedAt < MOMENT;
  }

  private Answer waitInQueue() {
    WaitQueues.Waiter waiter = acquirer.queues.join(context.name());
    StoreLease lease = null;
    try {
      Answer answer = waitForTurn(waiter);
      lease = answer instanceof Answer.Got got ? got.lease() : null;
      return answer;
    } finally {
      waiter.leave(lease);
    }
  }

  private Answer waitForTurn(WaitQueues.Waiter waiter) {
    long deadline = startedAt + context.options().waitTime().toNanos();
    long poll = FIRST_POLL;
    long askAnywayAt = Timeline.NEVER;
    while (true) {
      // Before anything is looked at, so that no later change goes unnoticed.
      waiter.signal.drainPermits();
      if (!acquirer.admitsThisThread()) {
        return new Answer.Closed();
      }
      failIfInterrupted();
      waiter.rethrowFailure();
      long now = timeline.now();
      if (!waiter.isFirst()) {
        if (now >= deadline) {
          return giveUpBehindOthers(waiter);
        }
        pause(waiter.signal, deadline);
        continue;
      }
      // A holder in this locker wakes us when it releases. It may be released by force, though.
      askAnywayAt = Math.min(askAnywayAt, Math.min(deadline, now + SLOWEST_POLL));
      if (waiter.isHeldInThisLocker() && now < askAnywayAt) {
        pause(waiter.signal, askAnywayAt);
        continue;
      }
      askAnywayAt = Timeline.NEVER;
      AcquireResult result = askFor(waiter);
      if (!(result instanceof AcquireResult.Busy busy) || timeline.now() >= deadline) {
        return answer(result);
      }
      if (!waiter.isHeldInThisLocker()) {
        waiter.watch();
        // From before the call: time that passed during it may already have freed the lock.
        pause(waiter.signal, Math.min(deadline, sentAt + delay(poll, busy)));
        poll = Math.min(2 * poll, SLOWEST_POLL);
      }
    }
  }

  /** Only the store knows whether a firing was claimed, and a silent store is not a busy lock. */
  private Answer giveUpBehindOthers(WaitQueues.Waiter waiter) {
    AcquireResult.Busy busy = waiter.lastRefusal();
    return busy == null || request.claim() != null ? answer(ask()) : new Answer.Refused(busy);
  }

  private AcquireResult askFor(WaitQueues.Waiter waiter) {
    try {
      AcquireResult result = ask();
      waiter.answered(result, request.mode());
      return result;
    } catch (LockStoreException e) {
      waiter.failed(e);
      throw e;
    }
  }

  private static long jittered(long poll) {
    return ThreadLocalRandom.current().nextLong(poll / 2, poll);
  }

  private static long delay(long poll, AcquireResult.Busy busy) {
    long jittered = jittered(poll);
    Duration expiry = busy.retryAfter();
    return expiry != null && expiry.compareTo(Duration.ofNanos(jittered)) < 0
        ? Math.max(expiry.toNanos(), SOONEST_POLL)
        : jittered;
  }

  private void pause(Semaphore signal, long until) {
    try {
      timeline.await(signal, until);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void failIfInterrupted() {
    if (request.waiting() && Thread.currentThread().isInterrupted()) {
      throw ApiBridge.get().interrupted(context.name());
    }
  }

  private AcquireResult ask() {
    AcquireResult result = askUntilSure();
    if (FutureTimes.areLikely(request, result, acquirer.clock)
        && StoreCalls.call(store, () -> store.correctFutureTimes(context.name()))) {
      Log.LOG.log(
          Level.WARNING,
          context
              + " had times that lay in the future, and they were moved back to now. The clock of "
              + store
              + " was ahead, or was set back: check it.");
      return askUntilSure();
    }
    return result;
  }

  /**
   * Asks once, and once more under the same id if the reply or the grant was lost, or the reply
   * took so long (as a first call that has to connect may) that little of the lease is left.
   */
  private AcquireResult askUntilSure() {
    try {
      AcquireResult result = send();
      if (!(result instanceof AcquireResult.Granted granted)
          || (!lossReported && timeline.now() - sentAt < granted.validFor().toNanos() / 2)) {
        return result;
      }
    } catch (LockStoreException e) {
      failIfInterrupted();
      if (!e.isInDoubt()) {
        throw e;
      }
    }
    return send();
  }

  private AcquireResult send() {
    sentAt = timeline.now();
    lossReported = false;
    try {
      AcquireResult result = StoreCalls.call(store, () -> store.acquire(request));
      leftTraces |=
          result instanceof AcquireResult.Granted
              || (result instanceof AcquireResult.Busy busy && busy.queued());
      return result;
    } catch (LockStoreException e) {
      leftTraces |= e.isInDoubt();
      throw e;
    }
  }

  /** Returns this request's id if the store may have had its claim, so that others were refused. */
  public @Nullable String possibleClaim() {
    return leftTraces ? request.holderId() : null;
  }

  private Answer answer(AcquireResult result) {
    if (result instanceof AcquireResult.PermitsDiffer held) {
      throw new LockException(
          context
              + " is held with "
              + held.permits()
              + " permits, but this call asks for "
              + request.mode().limit()
              + ". Use the same number everywhere.");
    }
    return result instanceof AcquireResult.Granted granted
        ? accept(granted)
        : new Answer.Refused(result);
  }

  private Answer accept(AcquireResult.Granted granted) {
    long now = timeline.now();
    LeaseTimes times = new LeaseTimes(context.options(), sentAt, now, granted.validFor());
    // A caller that asked for a fixed end gets a lease that is over, unless work is to run in it.
    if (now >= times.lossAt() && (working || !times.isConfirmedToEnd())) {
      throw new LockStoreException(
          "The store "
              + store
              + " took "
              + StoreCalls.millis(now - sentAt).toMillis()
              + " ms to answer, which used up the lease. Check the store, or set a longer lease.",
          null);
    }
    if (lossReported) {
      String reason = "the store " + store + " ended the grant before it arrived. Check the store.";
      throw working && context.firing() == null
          ? new LockLostException(context.name(), reason)
          : new LockStoreException(context + " was not taken: " + reason, null);
    }
    StoreLease lease =
        new StoreLease(acquirer.leases, context, request.holderId(), granted, times, working);
    if (!acquirer.register(lease)) {
      return new Answer.Closed();
    }
    acquirer.events.publish(
        Level.DEBUG, context, event(LockEvent.Type.ACQUIRED, granted.token(), request.mode()));
    lease.arm();
    if (lossReported) {
      lease.gone();
    }
    return new Answer.Got(lease);
  }

  private Releaser.Task undo() {
    long expiresAt = timeline.now() + request.timeToLive().toNanos();
    return new Releaser.Task(context, request.holderId(), RunEnd.GIVE_BACK, 0, expiresAt);
  }

  private LockEvent event(LockEvent.Type type, long token, @Nullable Object detail) {
    Duration elapsed = Duration.ofNanos(timeline.now() - startedAt);
    return ApiBridge.get().event(type, context, token, elapsed, detail);
  }
}
