package dev.soloist.cli;

import dev.soloist.Firing;
import dev.soloist.JobOptions;
import dev.soloist.Overlap;
import dev.soloist.spi.Settings;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code soloist run} that describe the lock and the firing. */
final class RunOptions {
  @Option(
      names = "--every",
      paramLabel = "PERIOD",
      description = "Runs once per period across all hosts. Give the crontab line's period.")
  private @Nullable String every;

  @Option(
      names = "--wait",
      paramLabel = "TIME",
      description = "Waits this long for a busy lock. Default: not at all.")
  private @Nullable String wait;

  @Option(
      names = "--permits",
      paramLabel = "N",
      description = "Lets N commands hold the name at once.")
  private @Nullable String permits;

  @Option(
      names = "--shared",
      description = "Runs beside other shared holders, but not beside an exclusive one.")
  private boolean shared;

  @Option(
      names = "--lease",
      paramLabel = "TIME",
      description =
          "How long the lock outlives a crash. It is renewed while the command runs. Default: 30s.")
  private @Nullable String lease;

  @Option(
      names = "--min-hold",
      paramLabel = "TIME",
      description = "Keeps the name taken for at least this long.")
  private @Nullable String minHold;

  @Option(
      names = "--max-hold",
      paramLabel = "TIME",
      description = "Ends the command, as a lost lease, after this long.")
  private @Nullable String maxHold;

  @Option(
      names = "--former-name",
      paramLabel = "NAME",
      description = "The name that the job had before, and still has on some hosts.")
  private @Nullable String formerName;

  @Option(names = "--no-history", description = "Leaves this run out of the job's history.")
  private boolean noHistory;

  Firing firing(Instant now) {
    return every == null
        ? Firing.manual()
        : Every.firing(Settings.positive("--every", Settings.duration("--every", every)), now);
  }

  JobOptions job() {
    if (shared && permits != null) {
      throw new IllegalArgumentException("Give --shared or --permits, not both.");
    }
    JobOptions options = JobOptions.defaults().withInterruptOnLoss(false).withHistory(!noHistory);
    options = with(options, "--wait", wait);
    options = with(options, "--permits", permits);
    options = with(options, "--lease", lease);
    options = with(options, "--min-hold", minHold);
    options = with(options, "--max-hold", maxHold);
    options = with(options, "--former-name", formerName);
    return shared ? options.withOverlap(Overlap.ALLOW) : options;
  }

  private static JobOptions with(JobOptions options, String option, @Nullable String text) {
    if (text != null && text.isBlank()) {
      throw new IllegalArgumentException(
          option + " is empty. Give a value, or leave the option out.");
    }
    return text == null ? options : options.with(option, text);
  }
}
