package dev.soloist.internal.dashboard;

import dev.soloist.Holder;
import dev.soloist.jobs.RegisteredJob;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The form that confirms an action. Only the fields that its action shows are filled. */
final class Confirmation {
  final Action action;
  final String name;
  String error = "";
  List<RegisteredJob.Declaration> schedules = List.of();
  List<Holder> holders = List.of();

  /** The firing of a rerun, or the start of a backfill. */
  Instant from = Instant.EPOCH;

  Instant to = Instant.EPOCH;

  /** Whether the history shows that the firing of a rerun succeeded. */
  boolean succeeded;

  /** The dry run of a backfill. */
  Optional<Progress> preview = Optional.empty();

  Confirmation(Action action, String name) {
    this.action = action;
    this.name = name;
  }

  static String tokens(List<Holder> holders) {
    return holders.stream().map(holder -> "" + holder.token()).collect(Collectors.joining(","));
  }

  String button() {
    if (action != Action.BACKFILL) {
      return action.verb;
    }
    return preview
        .map(
            dryRun ->
                dryRun.toRun().isEmpty()
                    ? "Run"
                    : "Run " + Words.count(dryRun.toRun().size(), "firing"))
        .orElse("Preview");
  }
}
