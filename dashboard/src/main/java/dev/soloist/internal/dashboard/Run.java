package dev.soloist.internal.dashboard;

import dev.soloist.RunRecord;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.jobs.HistoryEntry.Attempt;
import dev.soloist.jobs.HistoryEntry.Missed;
import dev.soloist.jobs.JobRequest.StepState;
import dev.soloist.jobs.RegisteredJob;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * An entry of a job's history, as it is shown.
 *
 * @param id its anchor on the job's page
 * @param start when it started, or the first missed firing
 * @param end when it ended, now while it runs, its start after a crash, or the last missed firing
 */
record Run(String job, HistoryEntry entry, String id, Mark mark, Instant start, Instant end) {

  /** Leaves out the kinds of entries that a later release adds. */
  static Stream<Run> of(RegisteredJob job, Stream<HistoryEntry> history, Instant now) {
    return history.mapMulti(
        (entry, runs) -> {
          if (entry instanceof Attempt attempt) {
            runs.accept(of(job, attempt, now));
          } else if (entry instanceof Missed missed) {
            String id =
                "missed-"
                    + missed.first().toEpochMilli()
                    + "-"
                    + Integer.toHexString(entry.schedule().hashCode());
            runs.accept(new Run(job.name(), entry, id, Mark.MISSED, missed.first(), missed.last()));
          }
        });
  }

  /** A run's end reaches the history after its lock is free, and must not look like a crash. */
  private static Run of(RegisteredJob job, Attempt attempt, Instant now) {
    Instant start = attempt.startedAt();
    Mark mark = Mark.of(attempt.result(), mayBeRunning(job, attempt, now));
    Instant end = attempt.endedAt().orElse(mark == Mark.RUNNING ? now : start);
    for (RunRecord claim : job.status().runs()) {
      if (attempt.endedAt().isEmpty()
          && claim.token() == attempt.token()
          && claim.finishedAt() != null) {
        mark = Mark.valueOf(claim.outcome().name());
        end = claim.finishedAt();
      }
    }
    return new Run(job.name(), attempt, "run-" + attempt.token(), mark, start, end);
  }

  /**
   * Retries and requests have no claim in the job's status, but are open until their end is noted.
   */
  private static boolean mayBeRunning(RegisteredJob job, Attempt attempt, Instant now) {
    boolean startedAfterTheJobWasRead = attempt.startedAt().isAfter(now);
    return startedAfterTheJobWasRead
        || job.status().holders().stream().anyMatch(holder -> holder.token() == attempt.token())
        || (attempt.origin() == HistoryEntry.Origin.RETRY
            && job.pendingRetries() > 0
            && attempt.token() > job.status().lastRun().map(RunRecord::token).orElse(0L))
        || job.requests().stream()
            .filter(request -> !request.requestedAt().isAfter(attempt.startedAt()))
            .flatMap(request -> request.steps().stream())
            .anyMatch(
                step ->
                    step.state() == StepState.RUNNING
                        && attempt.firing().equals(Optional.of(step.firing())));
  }

  Optional<Attempt> attempt() {
    return entry instanceof Attempt attempt ? Optional.of(attempt) : Optional.empty();
  }

  Optional<Instant> firing() {
    return entry instanceof Attempt attempt ? attempt.firing() : Optional.of(start);
  }

  /** Returns how long it took, or has taken so far. */
  Optional<Duration> duration() {
    return attempt()
        .filter(attempt -> mark != Mark.UNFINISHED)
        .map(attempt -> Duration.between(start, end));
  }

  /** Returns what went wrong, or an empty text. */
  String error() {
    if (entry instanceof Missed missed) {
      return Words.count(missed.count(), "firing") + " missed. " + Words.cause(missed.cause());
    }
    Attempt attempt = attempt().orElseThrow();
    return attempt
        .exceptionClass()
        .map(type -> type + attempt.exceptionMessage().map(message -> ": " + message).orElse(""))
        .orElse(
            switch (mark) {
              case LOST -> "Its lease ended before it did.";
              case UNFINISHED -> "It crashed, or was cut off by a shutdown.";
              default -> "";
            });
  }

  /** Returns the error without the exception's package. */
  String shortError() {
    int dot = attempt().flatMap(Attempt::exceptionClass).orElse("").lastIndexOf('.');
    return error().substring(dot + 1);
  }

  boolean spansFirings() {
    return mark == Mark.MISSED && end.isAfter(start);
  }

  /** Returns the link that runs its firing, or firings, again. */
  Optional<String> again() {
    return firing()
        .filter(firing -> mark != Mark.RUNNING)
        .map(
            firing ->
                spansFirings()
                    ? Link.action(Action.BACKFILL, job).with("from", start).with("to", end)
                    : Link.action(Action.RERUN, job).with("firing", firing))
        .map(link -> link.with("schedule", entry.schedule()).href());
  }

  /** Returns a line for a chart's tooltip. */
  String summary() {
    return Words.label(mark)
        + duration().map(took -> ", " + Words.duration(took)).orElse("")
        + attempt().map(attempt -> ", on " + Words.replica(attempt.owner())).orElse("")
        + (error().isEmpty() ? "" : "\n" + shortError());
  }
}
