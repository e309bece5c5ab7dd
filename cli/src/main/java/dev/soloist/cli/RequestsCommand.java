package dev.soloist.cli;

import dev.soloist.LockAdmin;
import dev.soloist.jobs.JobRequest;
import dev.soloist.spi.Views;
import java.time.temporal.ChronoUnit;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "requests",
    description = "Lists a job's open triggers, reruns and backfills, and those that ended lately.",
    footer = "%nExample:%n  soloist requests billing")
final class RequestsCommand extends Report {
  @Parameters(paramLabel = "NAME", description = "As 'soloist jobs' shows it.")
  private String name = "";

  RequestsCommand(Context context) {
    super(context);
  }

  @Override
  int report(LockAdmin admin) {
    List<JobRequest> requests = admin.job(name).requests();
    if (json) {
      terminal.json(requests.stream().map(Views::request).toList());
    } else {
      terminal.table(
          List.of("ID", "KIND", "FROM", "TO", "STATE", "ASKED", "BY", "PROGRESS"),
          requests.stream().map(RequestsCommand::row).toList());
    }
    return Exit.OK;
  }

  private static List<String> row(JobRequest request) {
    return List.of(
        request.id(),
        Views.word(request.kind()) + (request.isDryRun() ? " (dry run)" : ""),
        Formats.instant(request.from()),
        request.to().equals(request.from()) ? "-" : Formats.instant(request.to()),
        Views.word(request.state()),
        Formats.instant(request.requestedAt().truncatedTo(ChronoUnit.SECONDS)),
        request.requester(),
        (request.steps().isEmpty() ? "" : RequestProgress.summary(request) + " ")
            + request.reason().orElse(""));
  }
}
