package dev.soloist.internal.schedule;

import dev.soloist.LockStatus;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.internal.acquire.Purpose;
import dev.soloist.internal.job.JobFiring;
import dev.soloist.internal.support.StoreCalls;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Release;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a schedule's claims. If the newest is this replica's own and never ran, it is given back
 * first. That happens because a request that timed out can still take effect later, even after the
 * release that was meant to undo it.
 */
final class ClaimReader {
  private static final int REMEMBERED = 32;

  private final LockStore store;
  private final JobFiring job;

  /** By holder id, the firings that this replica asked for and did not run. */
  private final Map<String, ClaimRequest> neverStarted = new LinkedHashMap<>();

  /** The requests that a claim has since overtaken, each with the firing of that claim. */
  private final Map<ClaimRequest, Instant> passedOver = new LinkedHashMap<>();

  ClaimReader(LockStore store, JobFiring job) {
    this.store = store;
    this.job = job;
  }

  synchronized void noteNeverStarted(String holderId, ClaimRequest asked) {
    neverStarted.put(holderId, asked);
    if (neverStarted.size() > REMEMBERED) {
      neverStarted.remove(neverStarted.keySet().iterator().next());
    }
  }

  /**
   * Forgets the requests that the store would now refuse, and keeps those that were passed over.
   */
  synchronized void noteClaimedThrough(Instant firing) {
    if (job.firing().time().isPresent()) {
      neverStarted.values().stream()
          .filter(asked -> !asked.firing().isAfter(firing))
          .forEach(asked -> passedOver.put(asked, firing));
    }
    neverStarted.values().removeIf(asked -> !asked.firing().isAfter(firing));
  }

  synchronized Map<ClaimRequest, Instant> takePassedOver() {
    Map<ClaimRequest, Instant> firings = new LinkedHashMap<>(passedOver);
    passedOver.clear();
    return firings;
  }

  synchronized boolean hasClaimsInDoubt() {
    return !neverStarted.isEmpty();
  }

  private synchronized boolean isNeverStarted(RunRecord run) {
    return run.outcome() == Outcome.UNFINISHED && neverStarted.containsKey(run.holderId());
  }

  LockStatus inspect() {
    return inspect(job.name());
  }

  private LockStatus inspect(String name) {
    return StoreCalls.call(store, () -> store.inspect(name));
  }

  Claims read() {
    LockStatus own = inspect();
    RunRecord stray = job.lastRunIn(own).filter(this::isNeverStarted).orElse(null);
    if (stray != null) {
      release(stray, null);
      own = inspect();
    }
    List<LockStatus> statuses = withFormerName(own);
    RunRecord last =
        statuses.stream()
            .flatMap(this::realRuns)
            .max(Comparator.comparing(RunRecord::firing).thenComparing(RunRecord::attempt))
            .orElse(null);
    if (last != null && last.outcome() != Outcome.UNFINISHED) {
      noteClaimedThrough(last.firing());
    }
    boolean running = last != null && statuses.stream().anyMatch(each -> each.isRunning(last));
    return new Claims(
        own,
        last,
        running,
        own.holders().size() >= job.options().lock().mode().limit(),
        statuses.stream().anyMatch(LockStatus::paused));
  }

  boolean isPaused() {
    return withFormerName(inspect()).stream().anyMatch(LockStatus::paused);
  }

  private List<LockStatus> withFormerName(LockStatus own) {
    return Stream.concat(
            Stream.of(own), job.underFormerName().map(former -> inspect(former.name())).stream())
        .toList();
  }

  /**
   * Ends the claim of the run that a retry follows, whose release may not have reached the store.
   * That claim looks like a crash, so {@code maxAttempts} would repeat the firing after the retry.
   *
   * @return the claim of a rerun that has got in first, if that runs or has succeeded
   */
  Optional<RunRecord> endClaimBefore(ExtraRun retry) {
    LockStatus before = inspect();
    RunRecord open =
        claimOf(retry, before)
            .filter(run -> run.outcome() == Outcome.UNFINISHED && run.attempt() < retry.attempt())
            .orElse(null);
    if (open != null) {
      release(open, Outcome.LOST);
    }
    // If the job allows overlap, the retry's lock did not keep a rerun out until now.
    LockStatus status = open == null ? before : inspect();
    return claimOf(retry, status)
        .filter(run -> run.outcome() == Outcome.SUCCEEDED || status.isRunning(run));
  }

  private Optional<RunRecord> claimOf(ExtraRun retry, LockStatus status) {
    return job.lastRunIn(status).filter(run -> run.firing().equals(retry.firing()));
  }

  /** Without an outcome, this gives the claim back. */
  private void release(RunRecord claim, @Nullable Outcome outcome) {
    Release release =
        new Release(job.name(), claim.holderId(), Duration.ZERO, claim.schedule(), outcome);
    StoreCalls.call(store, () -> store.release(release));
  }

  private Stream<RunRecord> realRuns(LockStatus status) {
    return Stream.concat(Stream.of(job), job.underFormerSchedule().stream())
        .map(identity -> identity.lastRunIn(status))
        .flatMap(Optional::stream)
        .filter(run -> !Purpose.isStandIn(run.holderId()));
  }
}
