package dev.soloist.cli;

import dev.soloist.jobs.RegisteredJob;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option of the subcommands that read times. */
final class ZoneOption {
  @Option(
      names = "--zone",
      paramLabel = "ZONE",
      description = "The zone of a time or date that has no offset, such as Europe/Berlin or UTC.")
  private @Nullable String zone;

  /** Returns a reader for times that concern the job, or one of its schedules. */
  TypedTimes timesOf(RegisteredJob job, @Nullable String schedule, Instant now) {
    if (zone != null) {
      return new TypedTimes(List.of(TypedTimes.zone("--zone", zone)), true, now);
    }
    List<ZoneId> zones =
        job.schedules().stream()
            .filter(each -> schedule == null || schedule.equals(each.id()))
            .flatMap(each -> each.zone().stream())
            .distinct()
            .toList();
    return new TypedTimes(zones.isEmpty() ? List.of(ZoneOffset.UTC) : zones, false, now);
  }
}
