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
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The changes to a job's record that keep its retries. */
final class Retries {
  private static final int MAX_PENDING = 500;
  private static final Duration LONGEST_BACKOFF = Duration.ofHours(1);

  private final JobFiring job;
  private final Schedule schedule;
  private final Events events;
  private final BiConsumer<JobRecord, AttemptEntry> recordFromClaim;

  /** Takes {@code recordFromClaim}, which records a run whose replica never reported its end. */
  Retries(
      JobFiring job,
      Schedule schedule,
      Events events,
      BiConsumer<JobRecord, AttemptEntry> recordFromClaim) {
    this.recordFromClaim = recordFromClaim;
    this.job = job;
    this.schedule = schedule;
    this.events = events;
  }

  private List<PendingRetry> ownIn(JobRecord record) {
    return record.retries().stream().filter(each -> each.schedule().equals(schedule.id())).toList();
  }

  ExtraRun.Pending pendingIn(JobRecord record) {
    return ownIn(record).stream()
        .min(Comparator.comparing(PendingRetry::due))
        .map(retry -> new ExtraRun.Pending(new Run(this, retry), retry.due(), true, false))
        .orElse(ExtraRun.Pending.NONE);
  }

  Optional<ExtraRun.Taken> takenIn(JobRecord record) {
    return ownIn(record).stream()
        .flatMap(
            retry ->
                Optional.ofNullable(retry.taker()).stream()
                    .map(
                        taker ->
                            new ExtraRun.Taken(
                                taker, (fresh, status) -> afterVanished(fresh, retry, status))))
        .findAny();
  }

  /** A firing that an operator's request may have made succeed gets no retry. */
  void afterRequestedSuccess(JobRecord record, Instant firing, int attempt) {
    record.handleRepeated(schedule.id(), firing, attempt - 1);
    ownIn(record).stream()
        .filter(retry -> retry.firing().equals(firing) || schedule.delay().isPresent())
        .forEach(retry -> record.replaceRetry(retry, null));
  }

  /** Arranges the first retry, once, whichever replicas report the failure. */
  void afterRun(JobRecord record, AttemptEntry run, boolean threw) {
    if (threw && !record.handle(run)) {
      return;
    }
    if (schedule.delay().isPresent()) {
      // Runs at a fixed delay all do the same work, so the newest stands for the earlier ones.
      ownIn(record).stream()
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

  /**
   * A rerun replaces the attempt before it. That attempt gets no retry, even if its replica reports
   * later that it threw.
   */
  void beforeRerun(JobRecord record, Instant firing, int attempt) {
    record.handleRepeated(schedule.id(), firing, attempt - 1);
    ownIn(record).stream()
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

  private void putBack(JobRecord record, PendingRetry taken) {
    record.replaceRetry(taken, taken.takenBy(null, 0));
  }

  private void afterRetry(JobRecord record, PendingRetry taken, AttemptEntry run, boolean threw) {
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
    if (!threw && run.mayHaveSucceeded()) {
      // Its end may come so late that it was taken for a crash, and another attempt is waiting.
      ownIn(record).stream()
          .filter(retry -> retry.taker() == null && retry.firing().equals(taken.firing()))
          .forEach(retry -> record.replaceRetry(retry, null));
    }
  }

  private void afterVanished(JobRecord record, PendingRetry taken, LockStatus status) {
    RunRecord claim = job.as(JobFiring.Role.RETRY).lastRunIn(status).orElse(null);
    if (claim == null || claim.token() < taken.token()) {
      putBack(record, taken);
    } else if (claim.token() == taken.token() && record.retries().contains(taken)) {
      Optional<Instant> firing = schedule.firing(taken.firing()).time();
      AttemptEntry run =
          AttemptEntry.of(claim, schedule.id(), firing, taken.attempt(), Origin.RETRY);
      recordFromClaim.accept(record, run);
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

  private record Run(Retries all, PendingRetry waiting) implements ExtraRun {
    @Override
    public Instant firing() {
      return waiting.firing();
    }

    @Override
    public int attempt() {
      return waiting.attempt();
    }

    @Override
    public JobFiring jobFiring() {
      return all.job.with(all.schedule.firing(firing())).as(JobFiring.Role.RETRY);
    }

    @Override
    public @Nullable String requester() {
      return null;
    }

    private PendingRetry takenBy(Grant grant) {
      return waiting.takenBy(grant.holderId(), grant.token());
    }

    @Override
    public void take(JobRecord record, Grant grant) {
      record.replaceRetry(waiting, takenBy(grant));
    }

    @Override
    public void putBack(JobRecord record, Grant grant) {
      all.putBack(record, takenBy(grant));
    }

    @Override
    public void end(JobRecord record, Grant grant, AttemptEntry run, boolean threw) {
      all.afterRetry(record, takenBy(grant), run, threw);
    }
  }
}
