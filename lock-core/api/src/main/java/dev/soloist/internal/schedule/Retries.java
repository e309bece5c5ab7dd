package dev.soloist.internal.schedule;

import dev.soloist.LockEvent;
import dev.soloist.LockStatus;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.internal.event.Events;
import dev.soloist.internal.job.JobFiring;
import dev.soloist.internal.registry.AttemptEntry;
import dev.soloist.internal.registry.JobRecord;
import dev.soloist.internal.registry.PendingRetry;
import dev.soloist.jobs.HistoryEntry.Origin;
import dev.soloist.jobs.Schedule;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The changes to a job's record that keep its retries. A retry runs under the job's lock, and is
 * then marked as taken in the record. That write lets one replica have it, in any order of firings,
 * which the claims, being a high-water mark, could not.
 */
final class Retries {
  private static final int MAX_PENDING = 500;
  private static final Duration LONGEST_BACKOFF = Duration.ofHours(1);

  private final JobFiring job;
  private final Schedule schedule;
  private final Events events;

  Retries(JobFiring job, Schedule schedule, Events events) {
    this.job = job;
    this.schedule = schedule;
    this.events = events;
  }

  List<PendingRetry> pendingIn(JobRecord record) {
    return record.retries().stream().filter(each -> each.schedule().equals(schedule.id())).toList();
  }

  /** Arranges the first retry, once, whichever replicas report the failure. */
  void afterRun(JobRecord record, AttemptEntry run, boolean threw) {
    if (threw && !record.handle(run)) {
      return;
    }
    if (schedule.delay().isPresent()) {
      // Runs at a fixed delay all do the same work, so the newest stands for the earlier ones.
      pendingIn(record).stream()
          .filter(retry -> retry.taker() == null)
          .forEach(retry -> record.replaceRetry(retry, null));
    }
    if (!threw || job.options().retries() == 0) {
      return;
    }
    Instant firing = run.firing().orElse(run.startedAt());
    if (record.retries().size() < MAX_PENDING) {
      record.addRetry(next(firing, run, 1));
    } else {
      giveUp(record, firing, "it is not retried, since " + MAX_PENDING + " retries are waiting");
    }
  }

  /** A rerun stands for the attempt before it, whose replica may yet report that it threw. */
  void beforeRerun(JobRecord record, Instant firing, int attempt) {
    record.handleRepeated(schedule.id(), firing, attempt - 1);
    pendingIn(record).stream()
        .filter(
            retry ->
                retry.taker() == null
                    && retry.firing().equals(firing)
                    && retry.attempt() <= attempt)
        .forEach(retry -> record.replaceRetry(retry, null));
  }

  private PendingRetry next(Instant firing, AttemptEntry failed, int failures) {
    Duration pause = Times.doubled(job.options().retryBackoff(), failures - 1, LONGEST_BACKOFF);
    long jitter = ThreadLocalRandom.current().nextLong(pause.toMillis() / 4 + 1);
    Instant due = failed.endedAt().orElse(failed.startedAt()).plus(pause).plusMillis(jitter);
    return new PendingRetry(schedule.id(), firing, failed.attempt() + 1, failures, due, null, 0);
  }

  /** Marks a retry as taken, unless another is: the store keeps the end of only one. */
  void take(JobRecord record, PendingRetry waiting, PendingRetry taken) {
    if (pendingIn(record).stream().allMatch(retry -> retry.taker() == null)) {
      record.replaceRetry(waiting, taken);
    }
  }

  void putBack(JobRecord record, PendingRetry taken) {
    record.replaceRetry(taken, taken.takenBy(null, 0));
  }

  void afterRetry(JobRecord record, PendingRetry taken, AttemptEntry run, boolean threw) {
    boolean crashed = run.outcome() == Outcome.UNFINISHED;
    PendingRetry next = null;
    if (crashed && taken.crashes() + 1 < job.options().maxAttempts()) {
      next =
          new PendingRetry(
              taken.schedule(),
              taken.firing(),
              taken.attempt() + 1,
              taken.failures(),
              taken.due(),
              null,
              0);
    } else if (!crashed && threw && taken.failures() < job.options().retries()) {
      next = next(taken.firing(), run, taken.failures() + 1);
    }
    if (record.replaceRetry(taken, next) && next == null && (crashed || threw)) {
      String how = crashed ? " did not finish, and maxAttempts allows no other" : " was the last";
      giveUp(record, taken.firing(), "attempt " + taken.attempt() + how);
    }
  }

  /** Ends a retry whose replica has vanished, by what its claim says. */
  void afterVanished(JobRecord record, PendingRetry taken, LockStatus status) {
    RunRecord claim = job.asRetry().lastRunIn(status).orElse(null);
    if (claim == null || claim.token() < taken.token()) {
      putBack(record, taken);
    } else if (claim.token() == taken.token() && record.retries().contains(taken)) {
      Optional<Instant> firing = schedule.firing(taken.firing()).time();
      AttemptEntry run =
          AttemptEntry.of(claim, schedule.id(), firing, taken.attempt(), Origin.RETRY);
      if (job.options().history()) {
        record.put(run, false);
      }
      afterRetry(record, taken, run, claim.outcome() == Outcome.FAILED);
    } else if (record.replaceRetry(taken, null)) {
      giveUp(record, taken.firing(), "it is not known how attempt " + taken.attempt() + " ended");
    }
  }

  private void giveUp(JobRecord record, Instant firing, String why) {
    record.afterWrite(
        () ->
            events.announce(
                Level.ERROR,
                LockEvent.Type.RETRIES_EXHAUSTED,
                job.name(),
                schedule.firing(firing),
                why));
  }
}
