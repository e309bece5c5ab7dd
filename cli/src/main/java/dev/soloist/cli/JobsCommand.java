package dev.soloist.cli;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.soloist.LockAdmin;
import dev.soloist.LockStatus;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

@Command(
    name = "jobs",
    description = "Lists the last run of each job, one row per schedule.",
    footerHeading = "%nExamples:%n",
    footer = {"  soloist jobs", "  soloist jobs billing --json"})
final class JobsCommand extends Listing {

  JobsCommand(Context context) {
    super(context);
  }

  @Override
  Stream<LockStatus> all(LockAdmin admin) {
    return admin.jobs();
  }

  @Override
  List<String> heading() {
    return List.of("JOB", "SCHEDULE", "LAST FIRING", "DURATION", "OUTCOME", "PAUSED", "RAN ON");
  }

  @Override
  List<List<String>> rows(LockStatus status, Instant now) {
    if (status.paused() && status.runs().isEmpty()) {
      return List.of(List.of(status.name(), "-", "-", "-", "-", "yes", "-"));
    }
    return status.runs().stream()
        .map(
            run ->
                List.of(
                    status.name(),
                    run.schedule(),
                    run.firing().truncatedTo(ChronoUnit.SECONDS).toString(),
                    duration(status, run, now).map(Formats::duration).orElse("-"),
                    explainedOutcome(status, run),
                    status.paused() ? "yes" : "no",
                    run.owner().toString()))
        .toList();
  }

  @Override
  JsonObject json(LockStatus status, Instant now) {
    JsonArray runs = new JsonArray();
    for (RunRecord run : status.runs()) {
      JsonObject each = new JsonObject();
      each.addProperty("schedule", run.schedule());
      each.addProperty("firing", Formats.instant(run.firing()));
      each.addProperty("startedAt", Formats.instant(run.startedAt()));
      each.addProperty("finishedAt", Formats.instant(run.finishedAt()));
      each.addProperty(
          "durationMillis", duration(status, run, now).map(Duration::toMillis).orElse(null));
      each.addProperty("outcome", outcome(status, run));
      each.addProperty("attempt", run.attempt());
      each.addProperty("token", run.token());
      each.add("owner", Formats.owner(run.owner()));
      runs.add(each);
    }
    JsonObject job = new JsonObject();
    job.addProperty("name", status.name());
    job.addProperty("paused", status.paused());
    job.add("runs", runs);
    return job;
  }

  private static String outcome(LockStatus status, RunRecord run) {
    return status.isRunning(run) ? "running" : run.outcome().name().toLowerCase(Locale.ROOT);
  }

  private static String explainedOutcome(LockStatus status, RunRecord run) {
    boolean ended = run.outcome() == Outcome.UNFINISHED && !status.isRunning(run);
    return outcome(status, run)
        + (ended ? " (crashed or cut off)" : "")
        + (run.attempt() > 1 ? " (attempt " + run.attempt() + ")" : "");
  }

  /** Empty after a crash or a cut-off, whose time nobody recorded. */
  private static Optional<Duration> duration(LockStatus status, RunRecord run, Instant now) {
    return Optional.ofNullable(status.isRunning(run) ? now : run.finishedAt())
        .map(end -> Duration.between(run.startedAt(), end));
  }
}
