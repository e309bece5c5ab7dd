package dev.soloist.simulation;

import dev.soloist.simulation.kernel.Trace;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command behind {@code scripts/simulate}. */
@Command(
    name = "scripts/simulate",
    description = "Exits with 0 if every check passed, 1 if one failed, and 2 if it could not run.",
    sortOptions = false)
final class Main implements Callable<Integer> {
  private static final int MOST_FAULTS = 300;
  private static final int SEEDS_PER_PROGRESS_LINE = 10;
  private static final int VIOLATIONS_SHOWN = 5;

  @SuppressWarnings("NullAway.Init") // Set by picocli.
  @CommandLine.Spec
  private CommandLine.Model.CommandSpec spec;

  @Option(names = "--seed", paramLabel = "N", description = "The first seed. Default: 1.")
  long seed = 1;

  @Option(
      names = "--firings",
      paramLabel = "N",
      description = "Goes on with the next seeds until so many are checked. Default: one seed.")
  long firings = 1;

  @Option(
      names = "--faults",
      paramLabel = "N",
      description = "Faults for each seed, which sets its length. Default: ${DEFAULT-VALUE}.")
  int faults = Plan.DEFAULT_FAULTS;

  @Option(
      names = "--defect",
      paramLabel = "NAME",
      description =
          "Breaks the store or the core, so that a check fails: ${COMPLETION-CANDIDATES}.")
  Defect defect = Defect.NONE;

  @Option(names = "--trace", description = "Prints every message, run, fault and warning.")
  boolean traced;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this.")
  boolean help;

  private final Simulator simulator;

  private Main(Simulator simulator) {
    this.simulator = simulator;
  }

  public static void main(String[] arguments) {
    System.exit(commandLine(new Simulator()).execute(arguments));
  }

  static CommandLine commandLine(Simulator simulator) {
    return new CommandLine(new Main(simulator))
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setExecutionExceptionHandler(
            (e, command, parsed) -> {
              e.printStackTrace(command.getErr());
              return 2;
            });
  }

  @Override
  public Integer call() {
    if (firings < 1 || faults < 1 || faults > MOST_FAULTS) {
      throw new CommandLine.ParameterException(
          spec.commandLine(),
          "--firings must be at least 1, and --faults from 1 to " + MOST_FAULTS);
    }
    PrintWriter out = spec.commandLine().getOut();
    Trace trace = new Trace(traced ? out::println : null);
    Report total = new Report();
    long next = seed;
    while (total.countOf(Report.FIRINGS) < firings) {
      Plan plan = new Plan(next++, faults, defect);
      Report report = simulator.run(plan, trace);
      total.add(report);
      if (!report.violations().isEmpty()) {
        out.printf("Seed %d failed. To replay: %s%n", plan.seed(), plan.command());
        report.violations().stream()
            .limit(VIOLATIONS_SHOWN)
            .forEach(violation -> out.println("  " + violation));
        if (report.countOf(Report.FIRINGS) == 0) {
          // A core that cannot start would never reach the number of firings.
          break;
        }
      }
      if ((next - seed) % SEEDS_PER_PROGRESS_LINE == 0) {
        out.printf(
            "So far: %d firings, %d faults, %d violations%n",
            total.countOf(Report.FIRINGS), total.countOf(Report.FAULTS), total.violations().size());
      }
    }
    out.printf("%sSeeds %d to %d, digest %016x%n", total, seed, next - 1, trace.digest());
    return total.violations().isEmpty() ? 0 : 1;
  }
}
