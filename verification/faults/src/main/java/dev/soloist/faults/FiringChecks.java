package dev.soloist.faults;

import static dev.soloist.faults.Terms.LEASE;
import static dev.soloist.faults.Terms.PERIOD_MILLIS;
import static dev.soloist.faults.Terms.SECOND;
import static dev.soloist.faults.Terms.TIMEOUT;

import dev.soloist.SkipReason;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Checks that each firing of one job ran once, or that the history shows why it could not. */
final class FiringChecks {
  static final String RAN = "firings that ran";
  static final String OWED = "firings due while a replica and the store were healthy";

  /** How long a replica has to reconnect after trouble, before it counts as healthy. */
  private static final long RECOVERY = 2 * SECOND;

  /** How long, free of trouble, a hold may linger whose owner could not release it. */
  private static final long LINGER = 2 * LEASE + TIMEOUT;

  private final History history;
  private final Health health;
  private final Verdict verdict;
  private final String job;
  private final List<Request> requests;
  private final NavigableMap<Long, List<Request>> byFiring = new TreeMap<>();

  /** The requests that took, or may have taken, the lock and a claim. */
  private final List<Request> claimants;

  FiringChecks(History history, Health health, Verdict verdict, String job) {
    this.history = history;
    this.health = health;
    this.verdict = verdict;
    this.job = job;
    requests = history.requests(job);
    requests.forEach(r -> byFiring.computeIfAbsent(r.firing, f -> new ArrayList<>()).add(r));
    claimants = requests.stream().filter(r -> r.wasGranted() || isInDoubt(r)).toList();
  }

  /** A request that took a whole timeout may have been sent twice, and arrive after its answer. */
  private boolean isInDoubt(Request request) {
    return request.outcome.equals(Request.FAILED)
        || request.answered - request.asked >= TIMEOUT
        || wasOvertakenBetweenTries(request);
  }

  /**
   * An advisory claim outlives its session, and the lock does not. So if the grant's reply is lost,
   * the next firing can be claimed before the request is sent again.
   */
  private boolean wasOvertakenBetweenTries(Request request) {
    return request.answered > history.due(request.firing + PERIOD_MILLIS)
        && history.store == Store.POSTGRES_ADVISORY
        && history.faults.stream()
            .filter(fault -> history.store.dropsLocks(fault, request.life.replica()))
            .anyMatch(fault -> fault.start() <= request.answered && request.asked <= fault.end());
  }

  void check() {
    byFiring.values().forEach(this::checkOnce);
    // From the timetable, not from the requests: a firing that nobody asked for is missed too.
    for (long firing = byFiring.firstKey();
        history.due(firing) < history.quiet;
        firing += PERIOD_MILLIS) {
      if (history.due(firing) >= history.start) {
        checkNotMissed(firing);
      }
    }
  }

  private void checkOnce(List<Request> ofFiring) {
    List<Request> runs =
        ofFiring.stream()
            .filter(Request::wasGranted)
            .sorted(Comparator.comparingLong(run -> run.granted))
            .toList();
    for (int i = 1; i < runs.size(); i++) {
      Request first = runs.get(i - 1);
      Request again = runs.get(i);
      // Only a fault between the two claims can have erased the first.
      Optional<Fault> excuse =
          history.faults.stream()
              .filter(history.store::dropsClaims)
              .filter(
                  f -> Math.min(first.asked, again.asked) <= f.end() && f.start() <= again.granted)
              .findFirst();
      String detail = "%s: firing %d ran as %s and %s".formatted(job, first.firing, first, again);
      verdict.add(Promise.ONCE, again.granted, detail, excuse);
    }
  }

  private void checkNotMissed(long firing) {
    List<Request> asks = byFiring.getOrDefault(firing, List.of());
    List<Life> witnesses = history.lives.stream().filter(l -> isWitness(l, firing, asks)).toList();
    verdict.count("firings due", 1);
    verdict.count(OWED, witnesses.isEmpty() ? 0 : 1);
    if (asks.stream().anyMatch(Request::wasGranted)) {
      verdict.count(RAN, 1);
      return;
    }
    if (witnesses.isEmpty()) {
      verdict.count("firings skipped: no healthy replica or store", 1);
      return;
    }
    List<Request> refusals = asks.stream().filter(r -> witnesses.contains(r.life)).toList();
    String detail =
        "%s: firing %d did not run; healthy replicas heard %s"
            .formatted(job, firing, refusals.stream().map(r -> r + " " + r.outcome).toList());
    List<Request> claims = refusals.stream().flatMap(this::claimsThatExplain).toList();
    Optional<Fault> clockAhead = claims.stream().flatMap(this::clockAheadOf).findFirst();
    if (refusals.stream().anyMatch(this::metAHolder)) {
      verdict.count("firings skipped: an earlier run held the lock", 1);
    } else if (clockAhead.isPresent()) {
      verdict.add(Promise.NONE_MISSED, history.due(firing), detail, clockAhead);
    } else if (claims.stream().anyMatch(claim -> claim.firing == firing)) {
      verdict.count("firings skipped: claimed by a replica that then failed", 1);
    } else if (!claims.isEmpty()) {
      verdict.count("firings skipped: a later firing was claimed first", 1);
    } else {
      verdict.fail(Promise.NONE_MISSED, history.due(firing), detail);
    }
  }

  /** Returns whether the process had a true clock, and was well from before the firing on. */
  private boolean isWitness(Life life, long firing, List<Request> asks) {
    long due = history.due(firing);
    if (life.isSkewed() || due < life.ready() || due > life.last()) {
      return false;
    }
    for (Request ask : asks) {
      if (ask.life.name().equals(life.name()) && ask.answered != Request.NEVER) {
        return health.isWell(life, due - RECOVERY, ask.answered) && !timedOutStarving(ask);
      }
    }
    // It had no answer. That counts if its thread hung, and not if it was at an earlier firing.
    return health.isWell(life, due - RECOVERY, due + LINGER)
        && requests.stream()
            .noneMatch(
                r ->
                    r.life.name().equals(life.name())
                        && r.firing < firing
                        && r.answered > due
                        && r.answered != Request.NEVER);
  }

  /** Overload can leave heartbeats and probes on time, and still stretch a call past its limit. */
  private boolean timedOutStarving(Request ask) {
    long took = ask.answered - ask.asked;
    return ask.outcome.equals(Request.FAILED)
        && took >= TIMEOUT
        && health.runningTime(ask.life, ask.asked, ask.answered) < took / 4;
  }

  private Stream<Request> claimsThatExplain(Request refusal) {
    return refusal.outcome.equals(SkipReason.ALREADY_RUN.name())
        ? rivals(refusal).filter(rival -> rival.firing >= refusal.firing)
        : Stream.empty();
  }

  private Stream<Fault> clockAheadOf(Request claim) {
    return history.faults.stream()
        .filter(f -> f.kind() == FaultKind.SKEW && f.amount() > 0 && claim.life.isSkewed())
        .filter(f -> f.target() == claim.life.replica())
        .filter(f -> f.start() <= claim.asked && claim.asked <= f.end());
  }

  private boolean metAHolder(Request refusal) {
    return refusal.outcome.equals(SkipReason.BUSY.name())
        && rivals(refusal).anyMatch(rival -> refusal.asked <= freeBy(rival));
  }

  private Stream<Request> rivals(Request refusal) {
    return claimants.stream().filter(r -> !r.equals(refusal) && r.asked <= refusal.answered);
  }

  private long freeBy(Request claimant) {
    boolean released =
        claimant.outcome.equals(Request.DONE)
            && claimant.answered - claimant.ended < TIMEOUT
            && health.isWell(claimant.life, claimant.asked, claimant.answered);
    return released ? claimant.answered : health.afterCalm(claimant.life, claimant.over(), LINGER);
  }
}
