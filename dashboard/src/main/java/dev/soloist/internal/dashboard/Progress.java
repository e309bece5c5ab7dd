package dev.soloist.internal.dashboard;

import dev.soloist.jobs.JobRequest;
import dev.soloist.jobs.JobRequest.Step;
import dev.soloist.jobs.JobRequest.StepState;
import java.util.List;

/** How far an operator's request has got. */
record Progress(JobRequest request) {

  String title() {
    return request.kind() == JobRequest.Kind.TRIGGER ? "Run now" : Words.label(request.kind());
  }

  List<Step> toRun() {
    return request.steps().stream().filter(step -> !step.state().isLeftOut()).toList();
  }

  int leftOut() {
    return request.steps().size() - toRun().size();
  }

  long done() {
    return count(StepState.SUCCEEDED) + count(StepState.FAILED);
  }

  private long count(StepState state) {
    return request.steps().stream().filter(step -> step.state() == state).count();
  }

  String summary() {
    if (request.steps().isEmpty()) {
      return request.state().isOver() ? "" : "Waiting for a replica to take it.";
    }
    long failed = count(StepState.FAILED);
    return "%s of %s run%s%s."
        .formatted(
            Words.number(done()),
            Words.count(toRun().size(), "firing"),
            failed == 0 ? "" : ", " + failed + " failed",
            leftOut() == 0 ? "" : ", " + leftOut() + " left out");
  }
}
