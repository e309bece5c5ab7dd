package dev.soloist.cli;

import static java.util.Objects.requireNonNullElse;

import dev.soloist.LockException;
import java.util.Arrays;
import java.util.List;
import java.util.logging.LogManager;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The entry point of {@code soloist.jar}. */
@Command(
    name = "soloist",
    description = "Runs a command on one host at a time, and inspects and controls locks and jobs.",
    synopsisSubcommandLabel = "COMMAND",
    footerHeading = "%nExamples:%n",
    footer = {
      "  export SOLOIST_URL=redis://localhost:6379",
      "  soloist run backup --every 1h -- ./backup.sh /srv",
      "  soloist jobs",
      "  soloist history billing --outcome failed",
      "  soloist rerun billing --firing today --wait 10m",
      "  soloist locks --json",
      "  soloist pause billing",
      "  soloist doctor --store postgres://app@localhost/app"
    })
public final class Main {
  @Option(
      names = "--store",
      paramLabel = "URL",
      scope = ScopeType.INHERIT,
      description = "The store. Default: SOLOIST_URL, which is the safer place for a password.")
  private @Nullable String store;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Shows this help.")
  boolean help;

  private Main() {}

  /** Runs one subcommand, and exits with its code. */
  public static void main(String[] args) {
    // Whatever matters is said in one line; the clients' logs would repeat it with stack traces.
    LogManager.getLogManager().reset();
    System.exit(new Main().execute(args));
  }

  private int execute(String[] args) {
    Terminal terminal = new Terminal();
    if (Arrays.stream(args).anyMatch(arg -> arg.indexOf('\uFFFD') >= 0)) {
      // Java has already lost the bytes, so this host would lock another name than its peers.
      terminal.warn(
          "An argument is not text in this locale. Set LC_ALL=C.UTF-8, also in a crontab.");
      return Exit.USAGE;
    }
    Context context =
        new Context(() -> store != null ? store : System.getenv("SOLOIST_URL"), terminal);
    CommandLine line =
        new CommandLine(this)
            .addSubcommand(new RunCommand(context, List.of(args)))
            .addSubcommand(new LocksCommand(context))
            .addSubcommand(new JobsCommand(context))
            .addSubcommand(new HistoryCommand(context))
            .addSubcommand(new CheckCommand(context));
    RunRequests.all(context).forEach(line::addSubcommand);
    line.addSubcommand(new RequestsCommand(context))
        .addSubcommand(new CancelCommand(context))
        .addSubcommand(new ForgetCommand(context));
    Controls.all(context).forEach(line::addSubcommand);
    return line.addSubcommand(new DashboardCommand(context))
        .addSubcommand(new DoctorCommand(context))
        .setExpandAtFiles(false)
        .setParameterExceptionHandler(
            (e, all) -> {
              terminal.warn(UsageErrors.describe(e));
              return Exit.USAGE;
            })
        .setExecutionExceptionHandler(
            (e, command, parsed) -> {
              String message = requireNonNullElse(e.getMessage(), e.toString());
              if (e instanceof IllegalStateException && command.getCommand() instanceof Report) {
                terminal.warn(message.replace(" by force.", " with --force."));
                return Exit.REFUSED;
              }
              terminal.warn(message);
              return e instanceof IllegalArgumentException
                  ? Exit.USAGE
                  : e instanceof LockException ? Exit.STORE_FAILED : Exit.INTERNAL;
            })
        .execute(args);
  }
}
