package dev.soloist.internal.dashboard;

import dev.soloist.RunRecord;
import dev.soloist.jobs.JobState;
import dev.soloist.jobs.RegisteredJob;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Why a job needs attention.
 *
 * @param lead the words before the time
 * @param run the attempt that failed, if the history has it
 */
record Problem(String lead, Optional<Instant> time, String detail, Optional<Run> run) {

  /** Reads the history only if the job is failing, and only as far as needed. */
  static Optional<Problem> of(RegisteredJob job, Supplier<Stream<Run>> history) {
    if (job.damage().isPresent()) {
      return plain("Its record cannot be read", Optional.empty(), job.damage().get());
    }
    if (job.state() == JobState.OVERDUE) {
      return plain(
          "Not started, though due",
          Jobs.nextFiring(job),
          Jobs.replicas(job).isEmpty()
              ? "No live replica declares this job. Start one, or retire the job if it is gone."
              : job.status().holders().isEmpty()
                  ? "No replica has claimed the firing. Check their schedulers' threads."
                  : "An earlier run still holds the job's lock.");
    }
    if (job.state() != JobState.FAILING) {
      return Optional.empty();
    }
    Optional<Run> failed = history.get().filter(run -> run.mark().isFailure()).findFirst();
    return failed.isEmpty()
        ? plain(
            "Failed",
            job.status().lastRun().map(RunRecord::startedAt),
            "The history does not say why.")
        : failed.map(
            run -> new Problem("Failed", Optional.of(run.end()), run.shortError(), failed));
  }

  private static Optional<Problem> plain(String lead, Optional<Instant> time, String detail) {
    return Optional.of(new Problem(lead, time, detail, Optional.empty()));
  }
}
