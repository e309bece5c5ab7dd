package dev.soloist.internal.schedule;

import static dev.soloist.internal.schedule.Times.NEVER;
import static dev.soloist.internal.schedule.Times.earlier;
import static java.util.Objects.requireNonNullElse;

import dev.soloist.Firing;
import dev.soloist.LockStoreException;
import dev.soloist.Outcome;
import dev.soloist.Owner;
import dev.soloist.RunRecord;
import dev.soloist.internal.job.JobFiring;
import dev.soloist.internal.options.JobSettings;
import dev.soloist.internal.registry.SharedClock;
import dev.soloist.internal.support.Log;
import dev.soloist.jobs.CatchUp;
import dev.soloist.jobs.HistoryEntry.Origin;
import dev.soloist.jobs.JobRegistration;
import dev.soloist.jobs.ScheduledJob;
import dev.soloist.spi.AcquireResult;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Follows one schedule. Whenever its {@link Planner} asks for a <em>check</em>, it reads the store
 * and launches the firing that is owed. {@link Registration} tells it what comes of each firing.
 *
 * <p>The monitor guards the planner, the backlog and the refresh, and is never held during a store
 * call.
 */
final class Tracker {
  /**
   * If the scheduler offers a firing later than this, the job may have been paused at the firing's
   * time and resumed since.
   */
  private static final Duration LATE = Duration.ofSeconds(1);

  /** What to do with one of the scheduler's own firings. If both parts are null, it is claimed. */
  record Verdict(@Nullable String deferral, @Nullable AcquireResult refusal) {}

  final Bookkeeper bookkeeper;
  final ClaimReader reader;
  private final Services services;
  private final SharedClock clock;
  private final ScheduledJob job;
  private final JobSettings options;
  private final Consumer<Firing> launcher;
  private final Instant start;
  private final Backlog backlog;
  private final Planner planner;
  private final RecordRefresh refresh = new RecordRefresh();
  private final WakeUp wakeUp;

  /** Allows one read of the store at a time, so that an older result cannot replace a newer one. */
  private final ReentrantLock reading = new ReentrantLock();

  /** Counts this replica's grants, refusals and ends. A read that overlaps one may be stale. */
  private long ownChanges;

  /** The firings that the scheduler is contending for. */
  private final Queue<Instant> contending = new PriorityQueue<>();

  /** False during an initial delay, and until the store has been read once. */
  private boolean started;

  private volatile boolean closed;

  Tracker(Services services, ScheduledJob job, JobFiring prototype, Consumer<Firing> launcher) {
    this.services = services;
    this.clock = services.clock();
    this.job = job;
    this.options = prototype.options();
    this.launcher = launcher;
    this.start = job.start().orElseGet(clock::own);
    Instant since =
        Times.justBefore(start.isAfter(clock.own()) ? start : earlier(start, clock.dueThrough()));
    Timetable timetable = new Timetable(job);
    Duration delay = job.schedule().delay().orElse(null);
    this.reader = new ClaimReader(services.store(), prototype);
    this.bookkeeper = new Bookkeeper(services, timetable, prototype, since);
    this.backlog =
        delay == null
            ? new FiringBacklog(timetable, options, start, since)
            : new DelayBacklog(delay, options.startWithin(), start);
    this.planner = new Planner(backlog, options, delay == null);
    this.wakeUp = new WakeUp(services, this::check);
  }

  ScheduledJob job() {
    return job;
  }

  boolean isSpread() {
    return options.spread();
  }

  boolean isClosed() {
    return closed || !services.contests().isOpen();
  }

  /** Returns true the first time. */
  synchronized boolean close() {
    boolean first = !closed;
    closed = true;
    wakeUp.cancel();
    return first;
  }

  synchronized boolean isOverdue() {
    return planner.isOverdue();
  }

  void checkNow() {
    wakeUp.at(Times.NONE);
  }

  void onClockMoved() {
    wakeUp.followClock();
  }

  /**
   * Notes that the scheduler is contending for a firing, until {@link #leave}. Returns the launch
   * that the call answers, or null if there is none.
   */
  synchronized Planner.@Nullable Launch enter(Instant firing, boolean requested) {
    contending.add(firing);
    return planner.takeLaunch(firing, requested, clock.dueThrough());
  }

  synchronized void leave(Instant firing) {
    contending.remove(firing);
    planNextCheck(false);
  }

  /** Decides on one of the scheduler's own firings, and reads the store only if it has to. */
  Verdict decide(Instant firing) {
    services.membership().requireClock();
    if (isBeyondSkewLimit(firing)) {
      // The last reading may be old, as after the machine was suspended.
      clock.measure();
      if (isBeyondSkewLimit(firing)) {
        return new Verdict(null, new AcquireResult.TooFarAhead(clock.now()));
      }
    }
    boolean chosen = !options.spread() || services.membership().isChosenFor(job.name());
    synchronized (this) {
      String deferral = backlog.offer(firing, chosen, clock.dueThrough());
      if (deferral == null
          && planner.isLaunchingOrRunning()
          && backlog.isBehindOthers(firing, clock.dueThrough())) {
        deferral = "an older firing comes first";
      }
      if (deferral != null
          || !(backlog.needsClaims(firing) || reader.hasClaimsInDoubt() || isLate(firing))) {
        return new Verdict(deferral, null);
      }
    }
    Claims claims = read(firing);
    if (claims.paused()) {
      return new Verdict(null, new AcquireResult.Paused());
    }
    if (job.schedule().delay().isEmpty()
        && !firing.isAfter(claims.newest())
        && claims.crashed() == null) {
      return new Verdict(null, new AcquireResult.AlreadyClaimed(claims.newest()));
    }
    synchronized (this) {
      if (isLate(firing) && backlog.fellIntoPause(firing)) {
        return new Verdict(null, new AcquireResult.Paused());
      }
      boolean behind = backlog.isBehindOthers(firing, clock.dueThrough());
      return new Verdict(behind ? "an older firing comes first" : null, null);
    }
  }

  private boolean isLate(Instant firing) {
    return clock.dueThrough().isAfter(job.dueTime(firing).plus(LATE));
  }

  private boolean isBeyondSkewLimit(Instant firing) {
    return firing.isAfter(clock.now().plus(options.maxClockSkew()));
  }

  /**
   * Reads the claims, and the record where it matters.
   *
   * @param firing the scheduler's firing that waits for this, if any
   */
  private Claims read(@Nullable Instant firing) {
    reading.lock();
    try {
      Claims claims = readClaims(firing);
      Instant now = clock.dueThrough();
      RunRecord crashed = claims.crashed();
      Instant changedAt;
      boolean needed;
      boolean wanted;
      boolean requested;
      synchronized (this) {
        if (refresh.isNewPauseState(claims.paused())) {
          refresh.notePauseChanged(boundOfPause(claims.paused(), firing, now));
        }
        Instant noted = refresh.pauseChangedAt();
        changedAt = noted == null ? boundOfPause(claims.paused(), null, now) : noted;
        requested = firing == null && refresh.isDueForRequest();
        needed = backlog.needsRecord(firing == null ? now.plusMillis(1) : firing);
        wanted =
            options.retries() > 0
                || (firing != null && firing.isAfter(claims.newest()) && isLate(firing))
                || (firing == null && backlog.hasFailedFiring())
                || (firing == null && (planner.hasExtras() || !now.isBefore(recordDueAt())));
        if (crashed != null && backlog.isUnsettled()) {
          crashed = null;
        }
      }
      bookkeeper.crashes.see(claims.last(), crashed, now);
      reader.takePassedOver().forEach(bookkeeper::noteUnconfirmed);
      if (needed || wanted) {
        // Only with catchUp=all must the scheduler's firing wait to learn which older ones are
        // owed.
        boolean decides =
            firing == null ? options.catchUp() != CatchUp.NONE : options.catchUp() == CatchUp.ALL;
        readRecord(claims, changedAt, needed && decides, requested, now);
      }
      return claims;
    } finally {
      reading.unlock();
    }
  }

  /**
   * Returns the time to record for a pause or resume that has just been noticed. The waiting firing
   * falls inside a pause that has begun, and after one that has ended.
   */
  private Instant boundOfPause(boolean paused, @Nullable Instant firing, Instant now) {
    return firing == null
        ? clock.boundOfPause(paused, now)
        : earlier(now, paused ? firing : Times.justBefore(firing));
  }

  private Claims readClaims(@Nullable Instant firing) {
    for (int tries = 1; ; tries++) {
      long before;
      synchronized (this) {
        before = ownChanges;
      }
      Claims claims = reader.read();
      synchronized (this) {
        if (contending.contains(claims.newest())
            && !claims.newest().equals(firing)
            && isOpenHere(claims.last())) {
          // This may be a grant that another thread has yet to report. Taking it in now would hide
          // the gap before it, which that thread has to record.
          return claims;
        }
        if (ownChanges == before || tries == 3) {
          planner.see(claims, clock.dueThrough());
          return claims;
        }
      }
    }
  }

  private boolean isOpenHere(@Nullable RunRecord run) {
    Owner self = services.events().owner();
    return run != null
        && run.outcome() == Outcome.UNFINISHED
        && run.owner()
            .equals(new Owner(self.host(), self.pid(), self.node(), run.owner().traceId()));
  }

  private Instant recordDueAt() {
    return refresh.dueAt(bookkeeper.declareAt());
  }

  /** Brings the record up to date. A failure is thrown only if the record is required. */
  private void readRecord(
      Claims claims, Instant changedAt, boolean required, boolean requested, Instant now) {
    boolean missing = lacksRecords();
    Gap gap = requested && !missing ? takeMissed(now) : null;
    try {
      if (required || !missing) {
        Bookkeeper.Summary summary = bookkeeper.update(claims, changedAt, gap, reader, now);
        synchronized (this) {
          backlog.see(summary.declared(), summary.pauses());
          planner.setExtras(summary.extras(), now);
          if (summary.paused() != claims.paused()) {
            // A pause or resume came between the two reads.
            refresh.failed(now);
            return;
          }
        }
      }
      synchronized (this) {
        // Records that came back meanwhile have called declareAgain, which this must not undo.
        refresh.succeeded(claims.paused(), missing && lacksRecords());
      }
    } catch (LockStoreException e) {
      bookkeeper.giveUp(gap);
      synchronized (this) {
        Log.LOG.log(
            refresh.isOnRegularTime() ? Level.WARNING : Level.DEBUG,
            job + " cannot use its record, and tries again. " + e.getMessage());
        refresh.failed(now);
      }
      if (required) {
        throw e;
      }
    }
  }

  private boolean lacksRecords() {
    return services.membership().missingRecords() != null;
  }

  /** Has the record read, since an operator may have put a request in it. */
  void onRequest() {
    // Wait for any read that is under way, since it may have missed the request.
    services
        .worker()
        .execute(
            () -> {
              reading.lock();
              try {
                synchronized (this) {
                  refresh.noteRequest();
                }
              } finally {
                reading.unlock();
              }
              check();
            });
  }

  void declareAgain() {
    synchronized (this) {
      refresh.returnToRegularTime();
    }
    bookkeeper.declareAgain();
    checkNow();
  }

  private void check() {
    if (isClosed()) {
      return;
    }
    try {
      services.membership().requireClock();
      read(null);
      launchOwed();
    } catch (RuntimeException | Error e) {
      boolean ofStore = e instanceof LockStoreException;
      Log.LOG.log(ofStore ? Level.DEBUG : Level.ERROR, job + " could not be checked", e);
      synchronized (this) {
        Instant now = clock.dueThrough();
        wakeUp.at(ofStore ? planner.afterFailure(now) : now.plus(Duration.ofMinutes(1)));
        backlog.failed(null, now);
        planner.updateOverdue(now);
      }
    }
  }

  private void launchOwed() {
    Planner.Launch launch = null;
    Gap gap = null;
    synchronized (this) {
      Instant now = clock.dueThrough();
      if (!clock.own().isBefore(start) && !isClosed()) {
        if (!started) {
          started = true;
          backlog.start(now);
        }
        planner.updateOverdue(now);
        gap = takeMissed(now);
      }
      if (!isClosed()) {
        launch = planner.launch(now, requireNonNullElse(contending.peek(), NEVER), started);
      }
      planNextCheck(true);
    }
    bookkeeper.giveUp(gap);
    if (launch != null) {
      passToScheduler(launch);
    }
  }

  private synchronized @Nullable Gap takeMissed(Instant now) {
    return !started || planner.isPaused() || !contending.isEmpty() ? null : backlog.takeMissed(now);
  }

  private void passToScheduler(Planner.Launch launch) {
    Firing firing =
        launch.isRequested()
            ? Firing.at(launch.firing(), JobRegistration.REQUESTED)
            : job.schedule().firing(launch.firing());
    try {
      launcher.accept(firing);
    } catch (RuntimeException e) {
      Log.LOG.log(
          Level.WARNING, job + " could not be given " + firing + ", which is tried again", e);
      synchronized (this) {
        planner.takeLaunch(launch.firing(), launch.isRequested(), clock.dueThrough());
        backOff();
        planNextCheck(true);
      }
    }
  }

  /** Called under the monitor. */
  private void planNextCheck(boolean justChecked) {
    Instant now = clock.dueThrough();
    Instant record = recordDueAt();
    if (justChecked && !record.isAfter(now)) {
      record = now.plus(RecordRefresh.FIRST_RETRY);
    }
    Instant own = clock.own();
    Instant next;
    if (own.isBefore(start)) {
      next =
          earlier(
              now.plus(Duration.between(own, start)),
              planner.nextCheckForRequests(now, justChecked));
    } else {
      next = started ? planner.nextCheck(now, justChecked) : now;
    }
    if (!closed) {
      wakeUp.at(earlier(earlier(next, record), bookkeeper.crashes.decideAt()));
    }
  }

  synchronized ClaimRequest claimRequest(Instant firing) {
    return new ClaimRequest(backlog.accountedThrough(), firing);
  }

  synchronized void refused(Instant firing, AcquireResult refusal, boolean launched) {
    Instant now = clock.dueThrough();
    ownChanges++;
    boolean paused = refusal instanceof AcquireResult.Paused;
    if (paused && refresh.isNewPauseState(true)) {
      refresh.notePauseChanged(boundOfPause(true, launched ? null : firing, now));
    }
    backlog.refused(firing, refusal, now);
    if (reader.hasClaimsInDoubt() && !paused && job.schedule().delay().isEmpty()) {
      // What refused it may be this replica's own request that timed out.
      backlog.failed(firing, now);
    }
    planner.refused(paused, refusal instanceof AcquireResult.Busy, now);
  }

  synchronized void failed(ClaimRequest asked, @Nullable String possibleClaim) {
    if (possibleClaim != null) {
      reader.noteNeverStarted(possibleClaim, asked);
    }
    backlog.failed(asked.firing(), clock.dueThrough());
    backOff();
  }

  /** Delays the next launch, because this one came to nothing. */
  synchronized void backOff() {
    planner.backOff(clock.dueThrough());
  }

  Origin granted(ClaimRequest asked, boolean launched) {
    Instant firing = asked.firing();
    boolean seenEarly;
    Gap gap;
    Origin origin;
    synchronized (this) {
      Instant now = clock.dueThrough();
      ownChanges++;
      reader.noteClaimedThrough(firing);
      // The refusal of an older firing may have reported this claim already. The backlog then no
      // longer sees the gap before it.
      seenEarly = !backlog.accountedThrough().isBefore(firing);
      gap = backlog.granted(firing, now);
      origin = launched ? backlog.origin(firing, now) : Origin.SCHEDULE;
      planner.runBegan(now);
    }
    bookkeeper.giveUp(gap);
    if (seenEarly) {
      bookkeeper.noteUnconfirmedGap(asked);
    }
    reader.takePassedOver().forEach(bookkeeper::noteUnconfirmed);
    return origin;
  }

  synchronized void ended(Instant firing, Instant startedAt, boolean withOutcome) {
    Instant now = clock.dueThrough();
    ownChanges++;
    backlog.ended(firing, startedAt, withOutcome, now);
    planner.runEnded(now);
    planNextCheck(false);
  }

  /** Returns false if the firing is neither recorded as missed nor going to be tried again here. */
  boolean givenBack(ClaimRequest asked, String holderId, boolean skipped) {
    Gap gap = null;
    synchronized (this) {
      Instant now = clock.dueThrough();
      ownChanges++;
      if (skipped) {
        gap = backlog.skipped(asked.firing());
      } else {
        failed(asked, holderId);
      }
      planner.runEnded(now);
      planNextCheck(false);
    }
    bookkeeper.giveUp(gap);
    return skipped || !isClosed();
  }

  synchronized void extraBegan() {
    ownChanges++;
    // Other requests may be waiting behind it.
    planner.setExtras(new ExtraRun.Pending(null, NEVER, true, true), clock.dueThrough());
    planner.runBegan(clock.dueThrough());
  }

  synchronized void extraEnded() {
    ownChanges++;
    planner.runEnded(clock.dueThrough());
    planNextCheck(false);
  }

  synchronized void extrasChanged(ExtraRun.Pending pending) {
    planner.setExtras(pending, clock.dueThrough());
    planNextCheck(false);
  }
}
