package dev.soloist.internal.schedule;

import dev.soloist.Firing;
import dev.soloist.JobRun;
import dev.soloist.LockStoreException;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.SkipReason;
import dev.soloist.internal.job.Contests;
import dev.soloist.internal.job.JobFiring;
import dev.soloist.internal.job.RunHistory;
import dev.soloist.internal.job.RunObserver;
import dev.soloist.internal.lease.StoreLease;
import dev.soloist.internal.registry.AttemptEntry;
import dev.soloist.jobs.HistoryEntry.Cause;
import dev.soloist.jobs.HistoryEntry.Origin;
import dev.soloist.jobs.JobRegistration;
import dev.soloist.jobs.Schedule;
import dev.soloist.spi.AcquireResult;
import java.time.Instant;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Contends for the firings that a scheduler passes in, and tells the tracker what came of them. */
final class Registration implements JobRegistration {
  private final Services services;
  private final Tracker tracker;
  private final Schedule schedule;
  private final JobFiring job;
  private final Runnable onClose;

  Registration(
      Services services, Tracker tracker, Schedule schedule, JobFiring job, Runnable onClose) {
    this.services = services;
    this.tracker = tracker;
    this.schedule = schedule;
    this.job = job;
    this.onClose = onClose;
  }

  @Override
  public JobRun begin(Firing firing) {
    boolean requested = firing.schedule().equals(REQUESTED);
    Instant time =
        schedule.delay().isPresent() && !requested ? services.clock().now() : timeOf(firing);
    JobFiring asked = job.with(schedule.firing(time));
    Contests contests = services.contests();
    if (tracker.isClosed()) {
      return contests.shutDown(asked);
    }
    Planner.Launch launch = tracker.enter(time, requested);
    try {
      if (launch != null) {
        ExtraRun extra = launch.extra();
        return extra == null
            ? contests.begin(asked, new Attempt(asked, time, true))
            : contests.begin(extra.jobFiring(), new Extra(extra));
      }
      if (requested) {
        return Contests.defer(asked, "its request is not waiting for this replica");
      }
      Tracker.Verdict verdict;
      try {
        verdict = tracker.decide(time);
      } catch (LockStoreException e) {
        throw contests.fail(asked, new Attempt(asked, time, false), e);
      }
      if (verdict.deferral() != null) {
        return Contests.defer(asked, verdict.deferral());
      }
      Attempt attempt = new Attempt(asked, time, false);
      return verdict.refusal() != null
          ? contests.refuse(asked, attempt, verdict.refusal())
          : contests.begin(asked, attempt);
    } finally {
      tracker.leave(time);
    }
  }

  private Instant timeOf(Firing firing) {
    return firing
        .time()
        .orElseThrow(
            () -> new IllegalArgumentException("A firing of " + schedule + " needs its time"));
  }

  @Override
  public void close() {
    if (tracker.close()) {
      onClose.run();
    }
  }

  /** A firing's first run, or its rerun after a crash. */
  private final class Attempt implements RunObserver {
    private final JobFiring asked;
    private final Instant time;
    private final boolean launched;
    private final ClaimRequest claim;

    Attempt(JobFiring asked, Instant time, boolean launched) {
      this.asked = asked;
      this.time = time;
      this.launched = launched;
      this.claim = tracker.claimRequest(time);
    }

    @Override
    public void refused(JobFiring stored, AcquireResult refusal, SkipReason reason) {
      tracker.refused(time, refusal, launched);
    }

    @Override
    public void failed(@Nullable String possibleClaim) {
      tracker.failed(claim, possibleClaim);
    }

    @Override
    public void passedOver(Instant newest) {
      tracker.bookkeeper.noteUnconfirmed(claim, newest);
    }

    @Override
    public Run granted(StoreLease lease, int attempt) {
      tracker.bookkeeper.crashes.granted(lease.holderId());
      Origin origin = tracker.granted(claim, launched);
      if (attempt > 1) {
        tracker.bookkeeper.rerunBegan(time, attempt);
      }
      Instant startedAt = services.clock().dueThrough();
      RunHistory history =
          services
              .contests()
              .history(asked, lease, attempt, attempt > 1 ? Origin.RERUN : origin, null);
      return new Run() {
        @Override
        public int attempt() {
          return attempt;
        }

        @Override
        public void ended(Outcome outcome, @Nullable Throwable failure, OptionalInt exitCode) {
          AttemptEntry entry = history.end(outcome, failure, exitCode);
          tracker.bookkeeper.ended(entry, failure != null, tracker::extrasChanged);
          tracker.ended(time, startedAt, outcome != Outcome.UNFINISHED);
        }

        @Override
        public void givenBack(boolean skipped) {
          history.discard();
          if (!tracker.givenBack(claim, lease.holderId(), skipped) && schedule.isPredictable()) {
            // The other replicas were refused, and may never learn that the claim was given back.
            // This one is closed, so it will not try again.
            tracker.bookkeeper.noteMissed(
                new Gap(Times.justBefore(time), time, Times.NONE, Times.NONE, Cause.NO_REPLICA));
          }
        }
      };
    }
  }

  /** A retry, or a run that an operator asked for. */
  private final class Extra implements RunObserver {
    private final ExtraRun extra;

    Extra(ExtraRun extra) {
      this.extra = extra;
    }

    @Override
    public void failed(@Nullable String possibleClaim) {
      tracker.backOff();
    }

    /** A rerun that still runs may yet fail, so only its success replaces the retry. */
    private void giveWayTo(RunRecord rerun, ExtraRun.Grant grant) {
      tracker.backOff();
      tracker.bookkeeper.extras.putBack(extra, grant);
      if (rerun.outcome() == Outcome.SUCCEEDED) {
        tracker.bookkeeper.rerunBegan(rerun.firing(), rerun.attempt());
      }
    }

    @Override
    public @Nullable Run granted(StoreLease lease, int ignored) {
      ExtraRuns extras = tracker.bookkeeper.extras;
      ExtraRun.Grant grant = new ExtraRun.Grant(lease.holderId(), lease.token());
      try {
        if (!extras.take(extra, grant)) {
          return null;
        }
        if (extra.requester() == null && job.options().maxAttempts() > 1) {
          RunRecord rerun = tracker.reader.endClaimBefore(extra).orElse(null);
          if (rerun != null) {
            giveWayTo(rerun, grant);
            return null;
          }
        }
      } catch (LockStoreException e) {
        extras.putBack(extra, grant);
        throw e;
      }
      tracker.extraBegan();
      String requester = extra.requester();
      Origin origin = requester == null ? Origin.RETRY : Origin.REQUEST;
      RunHistory history =
          services.contests().history(extra.jobFiring(), lease, extra.attempt(), origin, requester);
      return new Run() {
        @Override
        public int attempt() {
          return extra.attempt();
        }

        @Override
        public void ended(Outcome outcome, @Nullable Throwable failure, OptionalInt exitCode) {
          AttemptEntry entry = history.end(outcome, failure, exitCode);
          tracker.bookkeeper.ended(
              entry,
              tracker::extrasChanged,
              record -> extra.end(record, grant, entry, failure != null));
          tracker.extraEnded();
        }

        @Override
        public void givenBack(boolean skipped) {
          history.discard();
          tracker.backOff();
          extras.putBack(extra, grant);
          tracker.extraEnded();
        }
      };
    }
  }
}
