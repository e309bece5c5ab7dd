package dev.soloist.internal.schedule;

import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.internal.acquire.Purpose;
import dev.soloist.internal.job.JobFiring;
import dev.soloist.internal.options.JobSettings;
import dev.soloist.internal.registry.AttemptEntry;
import dev.soloist.internal.registry.Declarations;
import dev.soloist.internal.registry.Declared;
import dev.soloist.internal.registry.JobRecord;
import dev.soloist.internal.registry.JobRecords;
import dev.soloist.internal.registry.Pause;
import dev.soloist.internal.registry.SharedClock;
import dev.soloist.jobs.CatchUp;
import dev.soloist.jobs.HistoryEntry.Cause;
import dev.soloist.jobs.HistoryEntry.Origin;
import dev.soloist.jobs.JobRequest.StepState;
import dev.soloist.jobs.Schedule;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps one schedule's part of its job's record up to date. Any thread may call it. */
final class Bookkeeper {
  private static final int UPCOMING = 8;

  final ExtraRuns extras;
  final CrashedClaims crashes;
  private final JobRecords records;
  private final Declarations declarations;
  private final Timetable timetable;
  private final Schedule schedule;
  private final String name;
  private final JobSettings options;
  private final Instant registeredAt;
  private final MissedFirings missed;
  private final LostEntries lost;
  private final Retries retries;
  private final RequestedRuns requests;
  private final SharedClock clock;

  private volatile Instant declareAt = Times.NONE;
  private volatile Instant refreshUpcomingAt = Times.NONE;

  /** What the record says of this schedule. */
  record Summary(Declared declared, List<Pause> pauses, boolean paused, ExtraRun.Pending extras) {}

  Bookkeeper(Services services, Timetable timetable, JobFiring job, Instant registeredAt) {
    this.records = services.records();
    this.declarations = new Declarations(services.membership());
    this.timetable = timetable;
    this.schedule = timetable.job().schedule();
    this.name = job.name();
    this.options = job.options();
    this.registeredAt = registeredAt;
    this.missed = new MissedFirings(timetable, services, options.history(), registeredAt);
    this.lost = new LostEntries(services, timetable, declarations, missed);
    this.clock = services.clock();
    BiConsumer<JobRecord, AttemptEntry> recordFromClaim =
        (record, run) -> noteEnd(record, run, false);
    this.retries = new Retries(job, schedule, services.events(), recordFromClaim);
    this.requests = new RequestedRuns(services, timetable, job, recordFromClaim);
    this.extras = new ExtraRuns(records, name, retries, requests);
    this.crashes = new CrashedClaims(options.lock().lease(), this::noteCrash);
  }

  Instant declareAt() {
    return declareAt;
  }

  void declareAgain() {
    declareAt = Times.NONE;
  }

  void withdraw(BooleanSupplier stillWanted) {
    records.submit(
        name,
        record -> {
          if (stillWanted.getAsBoolean()) {
            declarations.withdraw(record, schedule);
          }
        });
  }

  /**
   * Reads the record, and writes what the claims show and it lacks.
   *
   * @param pauseChangedAt when the job was paused or resumed, in case the record lacks that
   * @param gap firings to record as missed first, so that a request does not take them for still
   *     scheduled
   * @param reader reads the job's claims again
   */
  Summary update(
      Claims claims, Instant pauseChangedAt, @Nullable Gap gap, ClaimReader reader, Instant now) {
    boolean due = !now.isBefore(declareAt);
    JobRecord updated =
        records.update(
            name,
            record -> {
              Declared declared = record.find(schedule).filter(known -> !due).orElse(null);
              if (declared == null) {
                declared = declare(record, claims, now);
              }
              // The claims were read before the record, which may know of a newer pause or resume.
              if (claims.paused() != record.isPaused() && claims.paused() == reader.isPaused()) {
                record.setPaused(claims.paused(), pauseChangedAt);
              }
              if (gap != null) {
                missed.giveUp(record, gap);
              }
              noteFailure(record, declared, claims.last());
              boolean busy = claims.full() || extras.takenIn(record).isPresent();
              requests.maintain(record, declared, claims, busy);
              watchForHoles(declared);
            });
    if (due) {
      declareAt = now.plus(Declarations.RENEWED_AFTER);
    }
    updated = extras.settleVanished(updated, reader::inspect, now);
    return new Summary(
        updated.find(schedule).orElseThrow(),
        updated.pauses(),
        updated.isPaused(),
        extras.pendingIn(updated, now));
  }

  private Declared declare(JobRecord record, Claims claims, Instant now) {
    Declared declared =
        declarations.declare(
            name,
            record,
            schedule,
            options,
            registeredAt,
            Stream.concat(claims.status().runs().stream(), Stream.ofNullable(claims.last())),
            now,
            old -> missed.giveUpReplaced(record, old, claims.newest(), now));
    storeUpcoming(declared, Times.later(claims.newest(), declared.ranThrough()));
    if (options.history() && schedule.isPredictable()) {
      declared.coverage().start(Times.later(declared.floor(), Times.earlier(claims.newest(), now)));
    } else {
      declared.coverage().stop();
    }
    return declared;
  }

  private void watchForHoles(Declared declared) {
    if (options.history()) {
      lost.watch(declared);
    }
  }

  private void storeUpcoming(Declared declared, Instant after) {
    List<Instant> firings = timetable.after(after).limit(UPCOMING).toList();
    declared.setUpcoming(
        firings, firings.isEmpty() ? Duration.ZERO : timetable.lag(firings.get(0)));
    refreshUpcomingAt = firings.isEmpty() ? Times.NEVER : firings.get(firings.size() / 2);
  }

  /** The replica of a failed run may have died before it could arrange the retry. */
  private void noteFailure(JobRecord record, Declared declared, @Nullable RunRecord last) {
    if (last != null
        && options.retries() > 0
        && !Purpose.isExtra(last.holderId())
        && last.outcome() == Outcome.FAILED
        && last.firing().isAfter(declared.ranThrough())
        && !record.isHandled(entryOf(last))) {
      noteEnd(record, entryOf(last), false);
      retries.afterRun(record, entryOf(last), true);
    }
  }

  private AttemptEntry entryOf(RunRecord run) {
    return AttemptEntry.of(
        run,
        schedule.id(),
        schedule.firing(run.firing()).time(),
        run.attempt(),
        run.attempt() > 1 ? Origin.RERUN : Origin.UNKNOWN);
  }

  /** Adds a run without an outcome to the history, before the next claim overwrites its own. */
  private void noteCrash(RunRecord run) {
    if (options.history()) {
      AttemptEntry entry = entryOf(run);
      records.submit(
          name,
          record -> {
            if (record.handle(entry) && !hasOlderEntry(record, entry)) {
              record.put(entry, false);
              record.find(schedule).ifPresent(lost::watch);
            }
          });
    }
  }

  /**
   * Returns whether the run has an entry already. That may have moved to a history page, where
   * {@link JobRecord#put} would not find it.
   */
  private boolean hasOlderEntry(JobRecord record, AttemptEntry run) {
    Declared declared = record.find(schedule).orElse(null);
    Instant firing = run.firing().orElse(null);
    return declared != null
        && firing != null
        && run.attempt() == 1
        && declared.ranThrough().isAfter(firing)
        && declared.coverage().covers(firing);
  }

  /** Records firings as missed, after which no replica makes up for them. */
  void giveUp(@Nullable Gap gap) {
    if (gap != null) {
      records.submit(name, record -> missed.giveUp(record, gap));
    }
  }

  /** Records firings as missed, but lets a replica that starts soon still run them. */
  void noteMissed(Gap gap) {
    records.submit(name, record -> missed.note(record, gap));
  }

  /**
   * Records a firing whose claim timed out here, if the history has nothing on it. That claim may
   * have made the other replicas skip it, and pass over the gap before it.
   *
   * @param newest the firing that is claimed now. If it is the same, another replica may have rerun
   *     it, knowing nothing of the gap.
   */
  void noteUnconfirmed(ClaimRequest asked, Instant newest) {
    if (!options.history()) {
      return;
    }
    Instant firing = asked.firing();
    boolean passed = newest.isAfter(firing);
    if (passed || options.maxAttempts() > 1) {
      noteUnconfirmedGap(asked);
    }
    if (passed) {
      records.submit(name, record -> missed.noteUnconfirmed(record, firing));
    }
  }

  /** Records the firings that a claim may have passed over, if the history has nothing on them. */
  void noteUnconfirmedGap(ClaimRequest asked) {
    if (options.history()
        && asked.after().isBefore(asked.firing())
        && timetable.hasFiringBetween(asked.after(), asked.firing())) {
      Instant through = Times.justBefore(asked.firing());
      noteMissed(new Gap(asked.after(), through, Times.NONE, Times.NONE, Cause.UNCONFIRMED));
    }
  }

  void rerunBegan(Instant firing, int attempt) {
    if (options.retries() > 0) {
      records.submit(name, record -> retries.beforeRerun(record, firing, attempt));
    }
  }

  /** Records the end of a firing's run on this replica, and then tells what is pending. */
  void ended(AttemptEntry run, boolean threw, Consumer<ExtraRun.Pending> onWritten) {
    boolean needed =
        options.history()
            || options.catchUp() != CatchUp.NONE
            || options.retries() > 0
            || threw
            || run.firing().filter(firing -> !firing.isBefore(refreshUpcomingAt)).isPresent();
    if (needed) {
      ended(
          run,
          onWritten,
          record -> {
            if (run.outcome() == Outcome.UNFINISHED) {
              record.handle(run);
            } else {
              retries.afterRun(record, run, threw);
            }
          });
    }
  }

  /** Records the end of any run on this replica, together with a further change. */
  void ended(AttemptEntry run, Consumer<ExtraRun.Pending> onWritten, Consumer<JobRecord> change) {
    records.submit(
        name,
        record -> {
          noteEnd(record, run, true);
          change.accept(record);
          ExtraRun.Pending pending = extras.pendingIn(record, clock.dueThrough());
          record.afterWrite(() -> onWritten.accept(pending));
        });
  }

  private void noteEnd(JobRecord record, AttemptEntry run, boolean firstHand) {
    boolean requested = run.origin() == Origin.REQUEST;
    if (!requested) {
      run.firing().ifPresent(firing -> missed.ranAfterAll(record, firing));
    }
    if (options.history()) {
      record.put(run, firstHand);
    }
    Instant end = run.endedAt().orElse(run.startedAt());
    Instant firing = run.firing().orElse(end);
    if (run.mayHaveSucceeded()) {
      boolean sure = run.outcome() == Outcome.SUCCEEDED;
      requests.leaveOut(
          record, firing, sure ? StepState.ALREADY_SUCCEEDED : StepState.NOT_ON_RECORD);
      if (requested) {
        retries.afterRequestedSuccess(record, firing, run.attempt());
      }
    }
    Declared declared = record.find(schedule).orElse(null);
    if (declared == null) {
      return;
    }
    declared.noteEnd(run);
    watchForHoles(declared);
    if (run.isExtra()) {
      if (requested
          && !firing.isAfter(declared.missedThrough())
          && declared.upcoming().stream().anyMatch(listed -> !listed.isAfter(firing))) {
        // The request has claimed a missed firing, which is therefore no longer upcoming.
        storeUpcoming(declared, firing);
      }
      return;
    }
    if (!firing.isBefore(declared.ranThrough())) {
      storeUpcoming(declared, firing);
    }
    if (run.outcome() != Outcome.UNFINISHED) {
      // A firing may start a moment early. But one that is far ahead came from a wrong clock, and
      // must not mark the firings before it as run.
      declared.noteRun(Times.earlier(firing, end.plusSeconds(1)));
    }
  }
}
