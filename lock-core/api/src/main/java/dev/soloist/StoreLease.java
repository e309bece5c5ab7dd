package dev.soloist;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Renewal;
import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A grant, from the store's answer to its release. The monitor guards the state, and is never held
 * during a store call or while users' code runs.
 */
final class StoreLease implements Lease {
  private static final String GONE =
      "the store no longer has it (a forced release, an ended session, or lost data)";

  final Engine engine;
  final String holderId;
  final Subject subject;
  private final AcquireResult.Granted grant;
  private final LeaseTimes times;

  /** Not this object: users have that, and could hold up the timer by synchronizing on it. */
  private final Object monitor = new Object();

  private List<Runnable> lossCallbacks = List.of();
  private List<LeaseScope> interruptible = List.of();
  private Timeline.@Nullable Alarm alarm;
  private @Nullable String lossReason;
  private boolean ended;
  private volatile boolean working;

  StoreLease(
      Engine engine,
      Subject subject,
      String holderId,
      AcquireResult.Granted grant,
      LeaseTimes times,
      boolean working) {
    this.engine = engine;
    this.subject = subject;
    this.holderId = holderId;
    this.grant = grant;
    this.times = times;
    this.working = working;
  }

  @Override
  public String name() {
    return subject.name();
  }

  @Override
  public long token() {
    return grant.token();
  }

  @Override
  public Optional<Instant> firing() {
    return Optional.ofNullable(subject.firing()).flatMap(Firing::time);
  }

  @Override
  public int attempt() {
    return grant.attempt();
  }

  @Override
  public boolean isHeld() {
    synchronized (monitor) {
      // Reads the clock itself: after a pause, this thread may run before the timer does.
      return isOpen() && now() < times.lossAt();
    }
  }

  @Override
  public boolean isLost() {
    synchronized (monitor) {
      return lossReason != null || (!ended && !isHeld());
    }
  }

  boolean isWorking() {
    return working;
  }

  private boolean isOpen() {
    return !ended && lossReason == null;
  }

  private long now() {
    return engine.timeline.now();
  }

  void arm() {
    synchronized (monitor) {
      if (isOpen()) {
        setAlarm(Math.min(times.renewAt(), times.lossAt()), this::onAlarm);
      }
    }
  }

  private void setAlarm(long due, Runnable action) {
    engine.timeline.cancel(alarm);
    alarm = engine.timeline.at(due, action);
  }

  private void onAlarm() {
    synchronized (monitor) {
      if (isHeld()) {
        if (now() >= times.renewAt()) {
          times.renewing();
          engine.renewer.submit(this);
        }
        arm();
        return;
      }
    }
    loseIfOverdue();
  }

  /** Returns what to ask the store for, or null if the lease needs no more renewal. */
  @Nullable Renewal renewal(long now) {
    synchronized (monitor) {
      return isHeld() ? renewal(times.limits(), now, 0) : null;
    }
  }

  private Renewal renewal(LeaseTimes.Limits limits, long now, long atLeast) {
    return new Renewal(
        name(),
        holderId,
        times.spanToAsk(limits, now, atLeast),
        StoreCalls.millis(limits.minHoldEnd() - now));
  }

  /** A confirmation that comes after the time of loss is void: {@link #isHeld} has said so. */
  void confirmed(long sentAt, Duration validFor) {
    synchronized (monitor) {
      if (isHeld()) {
        times.confirm(sentAt, validFor);
        arm();
      }
    }
  }

  void renewalFailed(LockStoreException failure) {
    synchronized (monitor) {
      if (!isHeld()) {
        return;
      }
      times.retryRenewal(now());
      arm();
    }
    engine.events.publishAside(Level.DEBUG, event(LockEvent.Type.RENEWAL_FAILED, failure));
  }

  @Override
  public void extend(Duration duration) {
    Settings.positive("duration", duration);
    renewNow(now -> times.extended(now, duration), duration.toNanos());
  }

  @Override
  public void restartHoldLimits(Duration minHold, Duration maxHold) {
    OptionValues.checkHoldLimits(
        Settings.notNegative("minHold", minHold), Settings.positive("maxHold", maxHold));
    renewNow(now -> times.restarted(now, minHold, maxHold), 0);
  }

  private void renewNow(Function<Long, LeaseTimes.Limits> newLimits, long atLeast) {
    long sentAt = now();
    Renewal renewal;
    synchronized (monitor) {
      requireHeld();
      renewal = renewal(newLimits.apply(sentAt), sentAt, atLeast);
    }
    Optional<Duration> validFor = engine.renewer.renewNow(renewal);
    if (validFor.isEmpty()) {
      gone();
    }
    synchronized (monitor) {
      requireHeld();
      times.limit(newLimits.apply(sentAt), sentAt);
      times.confirm(sentAt, validFor.orElseThrow());
      arm();
    }
  }

  void requireHeld() {
    synchronized (monitor) {
      if (!isHeld()) {
        throw isLost() ? lost() : new LockLostException(name(), "it was released");
      }
    }
  }

  LockLostException lost() {
    synchronized (monitor) {
      return new LockLostException(name(), requireNonNullElse(lossReason, times.whyOver()));
    }
  }

  @Override
  public void onLost(Runnable callback) {
    requireNonNull(callback, "callback");
    synchronized (monitor) {
      if (!isLost()) {
        lossCallbacks = with(lossCallbacks, callback);
        return;
      }
    }
    callback.run();
  }

  @Override
  public Scope enter() {
    return enter(this, subject.terms());
  }

  /** Enters as a view of this lease, which has options of its own. */
  Scope enter(Lease view, OptionValues terms) {
    working = true;
    LeaseScope scope = LeaseScope.open(this, view);
    if (terms.interruptOnLoss()) {
      synchronized (monitor) {
        if (isLost()) {
          scope.interrupt();
        } else {
          interruptible = with(interruptible.stream().filter(LeaseScope::isOpen).toList(), scope);
        }
      }
    }
    return scope;
  }

  private static <T> List<T> with(List<T> list, T added) {
    return list.isEmpty()
        ? List.of(added)
        : Stream.concat(list.stream(), Stream.of(added)).toList();
  }

  void gone() {
    lose(Level.ERROR, () -> GONE, true);
  }

  void loseToShutdown() {
    lose(working ? Level.ERROR : Level.DEBUG, () -> "the locker was closed", false);
  }

  private void loseIfOverdue() {
    lose(Level.ERROR, () -> isHeld() ? null : times.whyOver(), false);
  }

  /**
   * Tells the holder, and arranges the release for when the lock may change hands anyway. Until
   * then the work has the margin to stop in.
   *
   * @param reason asked under the monitor; null means that there is no loss after all
   */
  private void lose(Level level, Supplier<@Nullable String> reason, boolean releaseAtOnce) {
    long releaseAt;
    Runnable signal;
    synchronized (monitor) {
      String why = isOpen() ? reason.get() : null;
      if (why == null) {
        return;
      }
      signal = markLost(level, why);
      releaseAt = releaseAtOnce ? 0 : times.expiresAt();
    }
    signal.run();
    Runnable release = () -> engine.releaser.inBackground(this::close);
    synchronized (monitor) {
      if (!ended && releaseAt > now()) {
        setAlarm(releaseAt, release);
        return;
      }
    }
    release.run();
  }

  /** Records the loss under the monitor, and returns the signals to give outside it. */
  private Runnable markLost(Level level, String reason) {
    lossReason = reason;
    List<LeaseScope> scopes = interruptible;
    List<Runnable> callbacks = lossCallbacks;
    return () -> {
      scopes.forEach(scope -> engine.interrupts.start(scope::interrupt));
      callbacks.forEach(engine.callbacks::start);
      boolean ignored = subject.terms().lossPolicy() == LossPolicy.IGNORE;
      engine.events.publishAside(ignored ? Level.DEBUG : level, event(LockEvent.Type.LOST, reason));
    };
  }

  @Override
  public void complete() {
    close();
    if (isLost() && subject.terms().lossPolicy() == LossPolicy.THROW) {
      throw lost();
    }
  }

  @Override
  public void close() {
    end(Outcome.SUCCEEDED);
  }

  /**
   * Releases, once.
   *
   * @param outcome of the job, if this is one and the lease was not lost; null gives the claim back
   */
  void end(@Nullable Outcome outcome) {
    Releaser.Task task;
    Runnable signal = null;
    synchronized (monitor) {
      if (ended) {
        return;
      }
      if (lossReason == null && !isHeld()) {
        signal = markLost(Level.ERROR, times.whyOver());
      }
      ended = true;
      engine.timeline.cancel(alarm);
      task =
          new Releaser.Task(
              subject,
              holderId,
              outcome != null && lossReason != null ? Outcome.LOST : outcome,
              outcome == null ? 0 : times.limits().minHoldEnd(),
              times.expiresAt());
    }
    if (signal != null) {
      signal.run();
    }
    try {
      release(task);
    } finally {
      boolean lost = isLost();
      JobResult result =
          subject.firing() == null || outcome == null
              ? null
              : JobResult.of(lost ? Outcome.LOST : outcome);
      engine.events.publishLast(Level.DEBUG, event(LockEvent.Type.RELEASED, result), subject, lost);
      engine.unregister(this);
      engine.waiters.wake(name());
    }
  }

  private void release(Releaser.Task task) {
    Runnable signal;
    try {
      boolean wasHeld = engine.releaser.release(task);
      synchronized (monitor) {
        // A release that arrives after the lease ran out says nothing about the work before it.
        if (wasHeld || lossReason != null || now() >= times.lossAt()) {
          return;
        }
        signal = markLost(Level.ERROR, GONE);
      }
    } catch (LockStoreException e) {
      signal = () -> engine.events.publish(Level.WARNING, event(LockEvent.Type.STORE_ERROR, e));
    }
    signal.run();
  }

  private LockEvent event(LockEvent.Type type, @Nullable Object detail) {
    return new LockEvent(type, subject, token(), Duration.ofNanos(now() - times.grantedAt), detail);
  }

  @Override
  public String toString() {
    return subject + " [token " + token() + "]";
  }
}
