package dev.soloist.simulation.check;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.simulation.Check;
import dev.soloist.simulation.Report;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Checks the runs of one job: that none is one too many or out of its time, and none is owed. */
final class RunChecks {
  /** A replica knows the store's clock only as closely as its slowest call allows. */
  private static final Duration CLOCK_DOUBT = Duration.ofSeconds(4);

  private final Job job;
  private final Evidence evidence;
  private final Report report;
  private final Map<Instant, List<Run>> byFiring;

  RunChecks(Job job, Evidence evidence, Report report) {
    this.job = job;
    this.evidence = evidence;
    this.report = report;
    this.byFiring =
        evidence.runsOf(job.name()).stream()
            .filter(run -> run.firing != null && !run.isTriggered())
            .sorted(Comparator.comparingLong(run -> run.token))
            .collect(groupingBy(run -> run.firing, TreeMap::new, toList()));
  }

  /** Returns whether the firing ran without an operator's help. */
  boolean ran(Instant firing) {
    return !unrequested(byFiring.getOrDefault(firing, List.of())).isEmpty();
  }

  private static List<Run> unrequested(List<Run> runs) {
    return runs.stream().filter(run -> !run.isRequested()).toList();
  }

  /** Checks all runs. Retries are owed only for the firings before the end. */
  void check(Instant end) {
    evidence.runsOf(job.name()).forEach(this::checkTime);
    byFiring.forEach(
        (firing, runs) -> {
          checkRepeats(runs);
          checkNoneAfterSuccess(runs);
          if (firing.isBefore(end) && ran(firing)) {
            checkRetried(runs);
          }
        });
    if (job.fixedDelay()) {
      checkDelays(end);
    }
  }

  private void checkTime(Run run) {
    if (run.firing != null && run.startedAt.plus(CLOCK_DOUBT).isBefore(run.firing)) {
      report.fail(Check.WRONG_TIME, run + " is early");
    }
    // A grant from before the pause may start for as long as its lease lasts.
    Instant granted = run.startedAt.minus(Job.LEASE);
    for (Evidence.Pause pause : evidence.pausesOf(job.name())) {
      if (pause.surely().from.isBefore(granted)
          && pause.surely().until.isAfter(run.startedAt)
          && !evidence.hadFault(run.node, granted, run.startedAt)) {
        report.fail(Check.WRONG_TIME, run + " began during a pause");
      }
    }
  }

  /** Of a firing's requested runs, only a first one has taken the claim of its schedule. */
  private void checkRepeats(List<Run> all) {
    List<Run> runs =
        Stream.concat(Stream.of(all.get(0)), unrequested(all.subList(1, all.size())).stream())
            .toList();
    int onlyRetries = 0;
    int onlyReruns = 0;
    for (int i = 1; i < runs.size(); i++) {
      Run before = runs.get(i - 1);
      Run run = runs.get(i);
      // A run that threw and could not report it may be followed by either.
      boolean retry = before.threw && !before.isRequested() && job.retries() > 0;
      boolean rerun = job.maxAttempts() > 1 && !before.isRequested() && lookedCrashed(before, run);
      onlyRetries += rerun ? 0 : 1;
      onlyReruns += retry ? 0 : 1;
      if ((retry || rerun)
          && run.attempt > before.attempt
          && onlyRetries <= job.retries()
          && onlyReruns < job.maxAttempts()
          && i < job.retries() + job.maxAttempts()) {
        report.count("repeats", rerun ? "rerun after a crash" : "retry after an exception");
      } else {
        report.fail(Check.DUPLICATE, run + " repeats " + before);
      }
    }
  }

  private void checkNoneAfterSuccess(List<Run> runs) {
    for (int i = 1; i < runs.size(); i++) {
      Run run = runs.get(i);
      if (run.request == null || !run.request.forced) {
        Check check = run.isRequested() ? Check.REPEATED_SUCCESS : Check.DUPLICATE;
        runs.subList(0, i).stream()
            .filter(before -> evidence.succeeded(before, run))
            .findFirst()
            .ifPresent(before -> report.fail(check, run + " follows the success of " + before));
      }
    }
  }

  /** Returns whether the store had no end of the run when it granted the next. */
  private boolean lookedCrashed(Run run, Run next) {
    return evidence.hadFault(run.node, run.startedAt.minus(Job.LEASE), next.startedAt)
        && evidence
            .claimsOf(job.name())
            .takeWhile(claim -> claim.token() != next.token)
            .noneMatch(claim -> claim.token() == run.token && hasEnded(claim));
  }

  private static boolean hasEnded(RunRecord claim) {
    return claim.outcome() != Outcome.UNFINISHED;
  }

  private void checkRetried(List<Run> all) {
    List<Run> runs = unrequested(all);
    Run last = runs.get(runs.size() - 1);
    if (!last.threw
        || all.stream().anyMatch(run -> run.isRequested() && run.returned())
        || runs.stream().filter(run -> run.threw).count() > job.retries()) {
      return;
    }
    Instant end = last.lastSeenAt;
    if (evidence.hadFault(last.node, last.startedAt, end.plusSeconds(2))) {
      report.count("retries not made", "a fault hit the replica that was to report the failure");
    } else if (evidence
        .claimsOf(job.name(), "retry-")
        .filter(claim -> claim.schedule().startsWith("retry-") && claim.token() > last.token)
        .anyMatch(claim -> evidence.wasInVain(job.name(), claim))) {
      report.count("retries not made", "a fault hit the replica that had taken a retry");
    } else {
      report.fail(Check.LOST_RETRY, last + " threw, and was the last");
    }
  }

  private void checkDelays(Instant end) {
    List<Run> runs =
        evidence.runsOf(job.name()).stream()
            .filter(run -> run.attempt == 1 && !run.isRequested())
            .sorted(Comparator.comparingLong(run -> run.token))
            .toList();
    if (runs.isEmpty() || runs.get(runs.size() - 1).startedAt.isBefore(end)) {
      report.fail(Check.NEEDLESS_MISS, job.name() + " has stopped");
    }
    for (int i = 1; i < runs.size() && runs.get(i).startedAt.isBefore(end); i++) {
      report.count(Report.FIRINGS, "ran");
      checkDelay(runs.get(i - 1), runs.get(i));
    }
  }

  private void checkDelay(Run before, Run run) {
    Instant due = before.lastSeenAt.plus(job.period());
    if (run.startedAt.isBefore(due)
        && !evidence.hadFault(before.node, before.startedAt.minus(Job.LEASE), run.startedAt)) {
      report.fail(Check.DUPLICATE, run + " is within the delay after " + before);
    }
    // A replica that finds the job busy, as with a retry, asks again after a whole delay.
    Instant free =
        evidence.runsOf(job.name()).stream()
            .filter(other -> other.token < run.token)
            .map(other -> other.lastSeenAt)
            .max(Comparator.naturalOrder())
            .orElse(before.lastSeenAt);
    Instant from = run.startedAt.minus(job.period()).minus(GapChecks.RECOVERY);
    if (free.isBefore(from)
        && !evidence.hadAnyFault(from, run.startedAt)
        && !evidence.mayHaveBeenPaused(job.name(), from, run.startedAt)) {
      report.fail(Check.NEEDLESS_MISS, run + " was due at " + due);
    }
  }
}
