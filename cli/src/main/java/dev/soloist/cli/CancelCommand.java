package dev.soloist.cli;

import dev.soloist.LockAdmin;
import dev.soloist.jobs.JobRequest;
import dev.soloist.spi.Settings;
import dev.soloist.spi.Views;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "cancel",
    description = "Starts no further firing of a request. A run in progress goes on.",
    footer = "%nExample:%n  soloist cancel billing 5f0c19ab")
final class CancelCommand extends Report {
  @Parameters(index = "0", paramLabel = "NAME", description = "The job.")
  private String name = "";

  @Parameters(index = "1", paramLabel = "ID", description = "As 'soloist requests' shows it.")
  private String id = "";

  CancelCommand(Context context) {
    super(context);
  }

  @Override
  int report(LockAdmin admin) {
    boolean cancelled = admin.cancel(admin.job(name).name(), id);
    JobRequest request =
        admin
            .request(name, id)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "Job %s has no request %s. See 'soloist requests'."
                            .formatted(Settings.quote(name), Settings.quote(id))));
    if (json) {
      terminal.json(Views.request(request));
    } else {
      terminal.say(
          (cancelled ? "Cancelled. " : "It was over already. ") + RequestProgress.summary(request));
    }
    return Exit.OK;
  }
}
