package dev.soloist;

import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** One request for a lock: asks the store, waits and asks again, and leaves nothing if it fails. */
final class Acquisition {
  private static final long FIRST_POLL = Duration.ofMillis(20).toNanos();
  private static final long SLOWEST_POLL = Duration.ofMillis(500).toNanos();
  private static final long SOONEST_POLL = Duration.ofMillis(1).toNanos();

  /** How a request ended. */
  sealed interface Answer {}

  record Got(StoreLease lease) implements Answer {}

  record Refused(AcquireResult result) implements Answer {}

  record Closed() implements Answer {}

  private final Engine engine;
  private final Timeline timeline;
  private final Subject subject;
  private final AcquireRequest request;
  private final boolean working;
  private final long startedAt;
  private long sentAt;

  /** Whether the store may have a grant or a place in line under this request's id. */
  private boolean leftTraces;

  /** Whether the store has reported this id as lost since it was last asked. */
  private volatile boolean lossReported;

  /** A request is working if the caller runs work under it, which closing has to wait for. */
  Acquisition(
      Engine engine, String name, OptionValues terms, @Nullable Firing firing, boolean working) {
    this.engine = engine;
    this.timeline = engine.timeline;
    this.subject = engine.events.begin(name, terms, firing);
    this.working = working;
    this.startedAt = timeline.now();
    this.request =
        new AcquireRequest(
            name,
            engine.nextHolderId(),
            terms.mode(),
            subject.owner(),
            StoreCalls.millis(Math.min(terms.lease().toNanos(), terms.maxHold().toNanos())),
            StoreCalls.millis(terms.minHold().toNanos()),
            !terms.waitTime().isZero(),
            firing == null ? null : firing.claim(terms));
  }

  /** Unless the answer is a lease, the caller must {@link #report} it. */
  Answer run() {
    engine.requestBegan(request.holderId(), this);
    try {
      Answer answer = contend();
      if (leftTraces && !(answer instanceof Got)) {
        engine.releaser.releaseQuietly(undo());
      }
      return answer;
    } catch (LockStoreException e) {
      if (leftTraces) {
        // In the background: the caller has waited for a failing store long enough.
        engine.releaser.retryLater(undo());
      }
      report(Level.ERROR, LockEvent.Type.STORE_ERROR, e);
      throw e;
    } catch (RuntimeException | Error e) {
      if (leftTraces) {
        engine.releaser.releaseQuietly(undo());
      }
      report(Level.DEBUG, LockEvent.Type.ABANDONED, e);
      throw e;
    } finally {
      engine.requestEnded(request.holderId());
    }
  }

  void noteLoss() {
    lossReported = true;
  }

  /** Publishes the last event of a request that got no lease. */
  void report(Level level, LockEvent.Type type, @Nullable Object detail) {
    engine.events.publishLast(
        level, new LockEvent(type, subject, 0, elapsed(), detail), subject, false);
  }

  private Answer contend() {
    long deadline = startedAt + subject.terms().waitTime().toNanos();
    long poll = FIRST_POLL;
    Waiters.Place place = null;
    try {
      while (engine.admitsThisThread()) {
        failIfInterrupted();
        AcquireResult result = place == null ? ask() : place.ask(request.mode(), this::ask);
        if (result instanceof AcquireResult.Granted granted) {
          return accept(granted);
        }
        if (result instanceof AcquireResult.PermitsDiffer held) {
          throw new LockException(
              subject
                  + " is held with "
                  + held.permits()
                  + " permits, but this call asks for "
                  + request.mode().limit()
                  + ". Use the same number everywhere.");
        }
        if (!(result instanceof AcquireResult.Busy busy)) {
          return new Refused(result);
        }
        leftTraces |= busy.queued();
        if (timeline.now() >= deadline) {
          return new Refused(busy);
        }
        if (place == null) {
          // Ask again at once: a release before the place was taken gave no hint.
          place = engine.waiters.join(subject.name());
        } else {
          pause(place.signal(), Math.min(deadline, timeline.now() + delay(poll, busy)));
          poll = Math.min(2 * poll, SLOWEST_POLL);
        }
      }
      return new Closed();
    } finally {
      if (place != null) {
        engine.waiters.leave(place);
      }
    }
  }

  private static long delay(long poll, AcquireResult.Busy busy) {
    long jittered = ThreadLocalRandom.current().nextLong(poll / 2, poll);
    Duration expiry = busy.retryAfter();
    return expiry != null && expiry.compareTo(Duration.ofNanos(jittered)) < 0
        ? Math.max(expiry.toNanos(), SOONEST_POLL)
        : jittered;
  }

  private void pause(Semaphore signal, long until) {
    try {
      timeline.await(signal, until);
      signal.drainPermits();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void failIfInterrupted() {
    if (request.waiting() && Thread.currentThread().isInterrupted()) {
      throw new LockInterruptedException(subject.name());
    }
  }

  /**
   * Asks once, and once more under the same id if the reply or the grant was lost, or the reply
   * took so long (as a first call that has to connect may) that little of the lease is left.
   */
  private AcquireResult ask() {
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
      AcquireResult result = StoreCalls.call(engine.store, () -> engine.store.acquire(request));
      leftTraces |= result instanceof AcquireResult.Granted;
      return result;
    } catch (LockStoreException e) {
      leftTraces |= e.isInDoubt();
      throw e;
    }
  }

  private Answer accept(AcquireResult.Granted granted) {
    long now = timeline.now();
    LeaseTimes times = new LeaseTimes(subject.terms(), sentAt, now, granted.validFor());
    // A caller that asked for a fixed end gets a lease that is over, unless work is to run in it.
    if (now >= times.lossAt() && (working || !times.isConfirmedToEnd())) {
      throw new LockStoreException(
          "The store "
              + engine.store
              + " took "
              + StoreCalls.millis(now - sentAt).toMillis()
              + " ms to answer, which used up the lease. Check the store, or set a longer lease.",
          null);
    }
    StoreLease lease = new StoreLease(engine, subject, request.holderId(), granted, times, working);
    if (!engine.register(lease)) {
      engine.unregister(lease);
      return new Closed();
    }
    engine.events.publish(
        Level.DEBUG,
        new LockEvent(
            LockEvent.Type.ACQUIRED, subject, granted.token(), elapsed(), request.mode()));
    lease.arm();
    if (lossReported) {
      lease.gone();
    }
    return new Got(lease);
  }

  private Releaser.Task undo() {
    return new Releaser.Task(
        subject, request.holderId(), null, 0, timeline.now() + request.timeToLive().toNanos());
  }

  private Duration elapsed() {
    return Duration.ofNanos(timeline.now() - startedAt);
  }
}
