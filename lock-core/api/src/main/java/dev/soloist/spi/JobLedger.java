package dev.soloist.spi;

import static java.util.Objects.requireNonNullElse;

import dev.soloist.Holder;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The part of a {@link Ledger} that outlives its holders: a job's runs and its pause. */
public final class JobLedger {
  private final Map<String, RunRecord> runs = new TreeMap<>();
  private final Map<String, RunRecord> replaced = new TreeMap<>();
  private boolean paused;
  private boolean changed;

  JobLedger() {}

  /** Returns the last run of each schedule. */
  public List<RunRecord> runs() {
    return List.copyOf(runs.values());
  }

  /** Returns the runs that unfinished ones replaced, kept in case a claim is given back. */
  public List<RunRecord> replacedRuns() {
    return List.copyOf(replaced.values());
  }

  /** Returns whether the job is paused. */
  public boolean isPaused() {
    return paused;
  }

  /** Returns whether there is nothing to store. */
  public boolean isEmpty() {
    return runs.isEmpty() && !paused;
  }

  /** Returns whether a step has changed this part since it was made or read. */
  public boolean changed() {
    return changed;
  }

  /** Applies {@link LockStore#setPaused}. */
  public void setPaused(boolean paused) {
    changed |= this.paused != paused;
    this.paused = paused;
  }

  /** Applies {@link LockStore#reset}. */
  public void reset() {
    changed |= !runs.isEmpty();
    runs.clear();
    replaced.clear();
  }

  /** Forgets the runs if none has started within {@link LockStore#JOB_RETENTION}. */
  public void retire(Instant now) {
    Instant limit = now.minus(LockStore.JOB_RETENTION);
    if (runs.values().stream().allMatch(run -> run.startedAt().isBefore(limit))) {
      reset();
    }
  }

  /** Sets the stored state while the ledger is being loaded. */
  public void load(boolean paused, List<RunRecord> runs, List<RunRecord> replacedRuns) {
    this.paused = paused;
    runs.forEach(run -> this.runs.put(run.schedule(), run));
    replacedRuns.forEach(run -> replaced.put(run.schedule(), run));
  }

  Optional<AcquireResult> refusal(
      Claim claim, String holderId, Instant now, Predicate<String> live) {
    if (paused) {
      return Optional.of(new AcquireResult.Paused());
    }
    Instant firing = claim.firing();
    if (firing != null && firing.isAfter(now.plus(claim.maxAhead()))) {
      return Optional.of(new AcquireResult.TooFarAhead(now));
    }
    RunRecord last = runs.get(claim.schedule());
    // The caller's own claim is left from a grant that expired before the caller heard of it.
    if (last == null || isOpen(last, holderId)) {
      return Optional.empty();
    }
    if (firing == null) {
      Instant due = requireNonNullElse(last.finishedAt(), last.startedAt()).plus(claim.delay());
      return !claim.delay().isZero() && due.isAfter(now)
          ? Optional.of(new AcquireResult.NotDue(Duration.between(now, due)))
          : Optional.empty();
    }
    boolean rerun =
        firing.equals(last.firing())
            && last.outcome() == Outcome.UNFINISHED
            && last.attempt() < claim.maxAttempts()
            && !live.test(last.holderId());
    return rerun || firing.isAfter(last.firing())
        ? Optional.empty()
        : Optional.of(new AcquireResult.AlreadyClaimed(last.firing()));
  }

  void start(Claim claim, Holder holder) {
    RunRecord last = runs.get(claim.schedule());
    int attempt = 1;
    if (last != null && isOpen(last, holder.id())) {
      attempt = last.attempt();
    } else if (last != null) {
      attempt = last.firing().equals(claim.firing()) ? last.attempt() + 1 : 1;
      replaced.put(claim.schedule(), last);
    }
    Instant now = holder.acquiredAt();
    Instant firing = requireNonNullElse(claim.firing(), now.truncatedTo(ChronoUnit.MILLIS));
    runs.put(
        claim.schedule(),
        new RunRecord(
            claim.schedule(),
            firing,
            holder.id(),
            holder.token(),
            holder.owner(),
            now,
            null,
            Outcome.UNFINISHED,
            attempt));
    changed = true;
  }

  int attemptOf(String schedule, String holderId) {
    RunRecord run = runs.get(schedule);
    return run != null && run.holderId().equals(holderId) ? run.attempt() : 1;
  }

  void end(String schedule, String holderId, @Nullable Outcome outcome, Instant now) {
    RunRecord run = runs.get(schedule);
    RunRecord before = replaced.get(schedule);
    if (run != null && isOpen(run, holderId)) {
      replaced.remove(schedule);
      RunRecord next = outcome == null ? before : finished(run, outcome, now);
      runs.compute(schedule, (id, old) -> next);
      if (next != null && next.outcome() == Outcome.UNFINISHED) {
        // What came before a restored run is forgotten. It stands in for that, so that giving it
        // back too cannot free a firing that has run.
        replaced.put(schedule, next);
      }
      changed = true;
    } else if (before != null && outcome != null && isOpen(before, holderId)) {
      // Else a give-back would restore a finished run as a crashed one, and it would be repeated.
      replaced.put(schedule, finished(before, outcome, now));
      changed = true;
    }
  }

  void lose(String holderId, Instant now) {
    for (RunRecord run : runs()) {
      end(run.schedule(), holderId, Outcome.LOST, now);
    }
  }

  boolean correctFutureTimes(Instant now) {
    List<RunRecord> before = runs();
    runs.replaceAll((schedule, run) -> noLaterThan(now, run));
    boolean corrected = !before.equals(runs());
    changed |= corrected;
    return corrected;
  }

  private static RunRecord noLaterThan(Instant now, RunRecord run) {
    Instant finishedAt = run.finishedAt();
    return new RunRecord(
        run.schedule(),
        run.firing(),
        run.holderId(),
        run.token(),
        run.owner(),
        run.startedAt().isAfter(now) ? now : run.startedAt(),
        finishedAt != null && finishedAt.isAfter(now) ? now : finishedAt,
        run.outcome(),
        run.attempt());
  }

  private static boolean isOpen(RunRecord run, String holderId) {
    return run.outcome() == Outcome.UNFINISHED && run.holderId().equals(holderId);
  }

  private static RunRecord finished(RunRecord run, Outcome outcome, Instant now) {
    return new RunRecord(
        run.schedule(),
        run.firing(),
        run.holderId(),
        run.token(),
        run.owner(),
        run.startedAt(),
        now,
        outcome,
        run.attempt());
  }
}
