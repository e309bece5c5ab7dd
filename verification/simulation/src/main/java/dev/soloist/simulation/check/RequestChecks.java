package dev.soloist.simulation.check;

import dev.soloist.jobs.JobRequest;
import dev.soloist.simulation.Check;
import dev.soloist.simulation.Report;
import java.time.Instant;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Compares what an operator was told of a job's requests with what ran for them. */
record RequestChecks(Job job, Evidence evidence, Report report) {
  void check() {
    evidence.requestsOf(job.name()).forEach(this::check);
  }

  private void check(Request request) {
    Map<Instant, Run> runs = new HashMap<>();
    for (Run run : evidence.runsOf(job.name())) {
      if (request.equals(run.request)) {
        report.count("requested runs", request.forced ? "forced" : "not forced");
        Run before = runs.put(run.firing, run);
        if (before != null) {
          report.fail(Check.REPEATED_REQUEST, run + " repeats " + before);
        }
      }
    }
    JobRequest shown = request.shown;
    if (shown != null) {
      report.count("requests", shown.state().name().toLowerCase(Locale.ROOT));
      // No fault or pause lasts for as long as a request may wait.
      if (!shown.state().isOver() || shown.state() == JobRequest.State.EXPIRED) {
        report.fail(Check.LOST_REQUEST, job.name() + ": the " + request + " is " + shown.state());
        return;
      }
      shown.steps().forEach(step -> checkStep(request, shown, step, runs.remove(step.firing())));
    } else if (request.refused) {
      report.count("requests", "refused");
    } else {
      report.count("requests", "in doubt");
      return;
    }
    runs.values().forEach(run -> report.fail(Check.FALSE_HISTORY, run + " was not asked for"));
  }

  private void checkStep(
      Request request, JobRequest shown, JobRequest.Step step, @Nullable Run run) {
    boolean agrees =
        switch (step.state()) {
          case SUCCEEDED -> run != null && run.returned();
          case FAILED -> run == null ? tookItInVain(request) : !evidence.succeeded(run);
          case ALREADY_SUCCEEDED -> run == null && hasReturned(step.firing());
          case NOT_ON_RECORD, STILL_SCHEDULED -> run == null;
          case WAITING, RUNNING -> false;
        };
    if (!agrees) {
      report.fail(
          Check.FALSE_HISTORY,
          "%s: the %s is %s, with %s, but its run was %s"
              .formatted(job.name(), request, shown.state(), step, run));
    }
  }

  private boolean tookItInVain(Request request) {
    return evidence
        .claimsOf(job.name())
        .filter(claim -> request.equals(evidence.requestTakenBy(claim.holderId())))
        .anyMatch(claim -> evidence.wasInVain(job.name(), claim));
  }

  private boolean hasReturned(Instant firing) {
    return evidence.runsOf(job.name()).stream()
        .anyMatch(run -> firing.equals(run.firing) && run.returned());
  }
}
