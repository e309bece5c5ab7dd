package dev.soloist.internal.registry;

import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.internal.acquire.Purpose;
import dev.soloist.internal.options.JobSettings;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.jobs.HistoryEntry.Cause;
import dev.soloist.jobs.JobRequest.StepState;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Says whether a request may run a past firing. Unless it is forced, that takes proof that the
 * firing has not succeeded, since the history is short and can have holes.
 */
public final class PastFirings {
  private final Declared declared;
  private final List<History.Kept> history;
  private final boolean historyIsWhole;
  private final @Nullable RunRecord claim;
  private final boolean claimIsRunning;
  private final Instant now;

  PastFirings(
      Declared declared,
      List<History.Kept> history,
      boolean historyIsWhole,
      @Nullable RunRecord claim,
      boolean claimIsRunning,
      Instant now) {
    this.now = now;
    this.declared = declared;
    this.history =
        history.stream().filter(kept -> kept.entry().schedule().equals(declared.id())).toList();
    this.historyIsWhole = historyIsWhole && declared.settings().history();
    this.claim = claim;
    this.claimIsRunning = claimIsRunning;
  }

  /** Returns whether the history or the claim has this firing, whatever the schedule is now. */
  public boolean isRecorded(Instant firing) {
    return claimOf(firing).isPresent()
        || history.stream()
            .map(History.Kept::entry)
            .anyMatch(
                entry ->
                    entry instanceof MissedEntry missed
                        ? missed.first().equals(firing) || missed.last().equals(firing)
                        : History.covers(entry, firing));
  }

  public StoredRequest.Step stepFor(Instant firing, boolean forced) {
    int lastAttempt =
        IntStream.concat(
                attemptsAt(firing).stream().mapToInt(AttemptEntry::attempt),
                claimOf(firing).stream().mapToInt(RunRecord::attempt))
            .max()
            .orElse(0);
    return new StoredRequest.Step(firing, stateOf(firing, forced), lastAttempt + 1);
  }

  private StepState stateOf(Instant firing, boolean forced) {
    if (isStillScheduled(firing)) {
      return StepState.STILL_SCHEDULED;
    }
    if (forced) {
      return StepState.WAITING;
    }
    if (attemptsAt(firing).stream().anyMatch(run -> run.outcome() == Outcome.SUCCEEDED)
        || claimOf(firing).filter(run -> run.outcome() == Outcome.SUCCEEDED).isPresent()) {
      return StepState.ALREADY_SUCCEEDED;
    }
    return !wasLostWithoutThrowing(firing)
            && (failedByTheHistory(firing) || failedByTheClaim(firing))
        ? StepState.WAITING
        : StepState.NOT_ON_RECORD;
  }

  private boolean isStillScheduled(Instant firing) {
    RunRecord own = claimOf(firing).orElse(null);
    if (own != null) {
      boolean crashed = own.outcome() == Outcome.UNFINISHED && !Purpose.isExtra(own.holderId());
      JobSettings settings = declared.settings();
      return claimIsRunning
          || (crashed
              && own.attempt() < settings.maxAttempts()
              && firing.isAfter(now.minus(settings.catchUpWindow())));
    }
    return attemptsAt(firing).isEmpty() && isUnclaimed(firing) && firing.isAfter(declared.floor());
  }

  /** A claim shows that its run was lost, but only the run's entry shows whether it threw. */
  private boolean wasLostWithoutThrowing(Instant firing) {
    List<AttemptEntry> attempts = attemptsAt(firing);
    if (attempts.stream().anyMatch(AttemptEntry::wasLostWithoutThrowing)) {
      return true;
    }
    RunRecord own = claimOf(firing).orElse(null);
    return own != null
        && own.outcome() == Outcome.LOST
        && attempts.stream()
            .noneMatch(run -> run.token() == own.token() && run.exceptionClass().isPresent());
  }

  private boolean failedByTheHistory(Instant firing) {
    List<History.Kept> about =
        history.stream().filter(kept -> History.covers(kept.entry(), firing)).toList();
    return about.stream().noneMatch(History.Kept::madeUp)
        && !hasUnknownEnd(firing)
        && about.stream().map(History.Kept::entry).anyMatch(PastFirings::provesFailure);
  }

  /** A requested run may have been forced, after a success that has left the history. */
  private static boolean provesFailure(HistoryEntry entry) {
    return entry instanceof HistoryEntry.Missed missed
        ? missed.cause() != Cause.UNCONFIRMED
        : ((AttemptEntry) entry).requester().isEmpty();
  }

  /**
   * A replica that dies just after a success leaves its entry unfinished. Only the claim tells that
   * from a crash, until the next one replaces it.
   */
  private boolean hasUnknownEnd(Instant firing) {
    return claimOf(firing).isEmpty()
        && attemptsAt(firing).stream()
            .filter(run -> !run.isExtra())
            .max(Comparator.comparingLong(AttemptEntry::token))
            .filter(run -> run.outcome() == Outcome.UNFINISHED)
            .isPresent();
  }

  /**
   * Returns whether the claim proves that the firing has not succeeded. It cannot if a retry or an
   * earlier request may have run the firing, since the claim shows neither.
   */
  private boolean failedByTheClaim(Instant firing) {
    if (!historyIsWhole && declared.mayHaveBeenRequested(firing)) {
      return false;
    }
    if (claimOf(firing).isPresent()) {
      return declared.settings().retries() == 0;
    }
    if (firing.isAfter(declared.since())) {
      return isUnclaimed(firing) && firing.isAfter(declared.ranThrough());
    }
    if (declared.delayedFrom().filter(firing::isAfter).isPresent() && !isUnclaimed(firing)) {
      // A replica of the release before may have run it during this one's initial delay.
      return false;
    }
    return declared.claimedBefore().filter(newest -> !firing.isAfter(newest)).isEmpty();
  }

  private boolean isUnclaimed(Instant firing) {
    return claim == null || firing.isAfter(claim.firing());
  }

  private Optional<RunRecord> claimOf(Instant firing) {
    return Optional.ofNullable(claim).filter(run -> run.firing().equals(firing));
  }

  private List<AttemptEntry> attemptsAt(Instant firing) {
    return history.stream()
        .map(History.Kept::entry)
        .filter(entry -> entry instanceof AttemptEntry && History.covers(entry, firing))
        .map(AttemptEntry.class::cast)
        .toList();
  }

  static String whyLeftOut(StoredRequest.Step step) {
    return "The firing "
        + step.firing()
        + switch (step.state()) {
          case ALREADY_SUCCEEDED -> " succeeded. It runs again only by force.";
          case STILL_SCHEDULED -> " is running, or its schedule is still to run it.";
          default -> " may have succeeded: its result is not on record. It runs only by force.";
        };
  }
}
