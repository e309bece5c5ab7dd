package dev.soloist.demo;

import static java.util.Objects.requireNonNull;

import dev.soloist.dashboard.Dashboard;
import dev.soloist.dashboard.DashboardServer;
import dev.soloist.spi.Settings;
import dev.soloist.spi.StoreUrl;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The command line of {@code scripts/demo}. */
@Command(
    name = "scripts/demo",
    sortOptions = false,
    description =
        "Starts three replica JVMs, with clocks 0, 150 and 300 ms ahead, that each schedule a 5 ms job every second: first unguarded, then guarded by Soloist. Kills the replica that wins most, then has an outage and a failure made up for, and counts the runs from what the job wrote. Takes about 45 seconds.",
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:No guarded tick ran twice, no runs overlapped, and all was made up for",
      "1:A duplicate, an overlap, a tick that was not made up for, or a stage without runs",
      "2:A wrong option, or the store or a replica failed"
    },
    footerHeading = "%nExamples:%n",
    footer = {
      "  scripts/demo",
      "  scripts/demo --dashboard",
      "  scripts/demo --store redis://localhost:6379",
      "  scripts/demo --store postgres://app@localhost/app",
      "  scripts/demo --store etcd://localhost:2379",
      "  scripts/demo --store jdbc:mysql://app@localhost/app",
      "  scripts/demo --store mongodb://localhost/app",
      "  scripts/demo --store kubernetes://my-namespace"
    })
public final class Demo implements Callable<Integer> {
  private static final int VIOLATED = 1;
  private static final int COULD_NOT_RUN = 2;

  @Option(
      names = "--store",
      paramLabel = "URL",
      description =
          "The store; also read from SOLOIST_DEMO_STORE. Default: kernel file locks in a temporary folder.")
  private @Nullable String store = System.getenv("SOLOIST_DEMO_STORE");

  @Option(
      names = "--scheduler",
      paramLabel = "NAME",
      description = "One of: ${COMPLETION-CANDIDATES}. Default: ${DEFAULT-VALUE}.")
  private SchedulerKind scheduler = SchedulerKind.SPRING;

  @Option(
      names = "--dashboard",
      description =
          "Instead, keeps three replicas running with healthy, failing, slow and overdue jobs, and serves the dashboard with actions on, until Ctrl-C.")
  boolean dashboard;

  @Option(
      names = "--port",
      paramLabel = "N",
      description = "The dashboard's port. Default: any free one.")
  int port;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this help.")
  boolean help;

  @Spec private @Nullable CommandSpec spec;

  private Demo() {}

  /** Runs the demo, and exits with its verdict. */
  public static void main(String[] args) {
    Logger.getLogger("").setLevel(Level.SEVERE);
    System.exit(commandLine().execute(args));
  }

  static CommandLine commandLine() {
    return new CommandLine(new Demo())
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setParameterExceptionHandler(
            (e, args) -> fail(e.getCommandLine(), withoutUrls(e) + ". Try --help."))
        .setExecutionExceptionHandler(
            (e, command, parsed) -> fail(command, Objects.toString(e.getMessage(), e.toString())));
  }

  /** The parser quotes what it did not understand, which may be a URL with a password. */
  private static String withoutUrls(ParameterException mistake) {
    return Settings.printable(
        String.valueOf(mistake.getMessage()).replaceAll("(?s)'[^' ]*:/.*'", "a URL"));
  }

  private static int fail(CommandLine command, String message) {
    command.getErr().println("demo: " + message);
    return COULD_NOT_RUN;
  }

  private static void requireShared(StoreUrl url) {
    if (url.scheme().equals("memory")) {
      throw new IllegalArgumentException(
          "memory: lives in one JVM, so replicas cannot share it. Leave --store out to use file locks.");
    }
    if (url.scheme().equals("jdbc:h2")
        && !url.path().matches("(?is)(tcp|ssl):.*|.*;AUTO_SERVER=TRUE.*")) {
      throw new IllegalArgumentException(
          "An embedded H2 database serves one JVM, so replicas cannot share it. Use jdbc:h2:tcp://HOST/NAME.");
    }
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (store != null) {
      requireShared(StoreUrl.parse(store));
    }
    PrintWriter out = requireNonNull(spec).commandLine().getOut();
    if (dashboard) {
      serveDashboard(out);
      return 0;
    }
    Timeline timeline =
        Ansi.AUTO.enabled()
            ? new LiveTimeline(out, scheduler.oncePerTick())
            : new PlainTimeline(out);
    try (Cluster cluster = new Cluster(store)) {
      out.println("Starting three " + scheduler + " replicas on " + cluster.describeStore());
      if (!Skew.isPossible(scheduler)) {
        out.println("libfaketime is not installed, so the clocks are not skewed.");
      }
      if (!scheduler.oncePerTick()) {
        out.println(
            "Each replica enqueues a 200 ms job for the same invoice every second. None may overlap.");
        out.println(
            "A mutex knows no schedule, so the part on catching up and retries is skipped.");
      }
      cluster.start(scheduler);
      Verdict verdict = new Show(cluster, timeline).run(scheduler.oncePerTick());
      out.println();
      verdict.summary().forEach(out::println);
      cluster.warnings().forEach(out::println);
      return verdict.faults().isEmpty() ? 0 : VIOLATED;
    }
  }

  private void serveDashboard(PrintWriter out) throws IOException, InterruptedException {
    String password = UUID.randomUUID().toString().replace("-", "").substring(0, 12);
    // Unlike a kernel's file locks, markers can be released by force.
    try (Cluster cluster = new Cluster(store, "marker:");
        DashboardServer server =
            Dashboard.of(cluster.admin()).password(password).actions(true).start(port)) {
      out.println("Starting three replicas on " + cluster.describeStore());
      cluster.startShop();
      out.println();
      out.println("  Dashboard: " + server.uri());
      out.println("  User name: any; the history notes it");
      out.println("  Password:  " + password);
      out.println();
      out.println("Try to rerun a firing of billing that failed. Press Ctrl-C to stop.");
      Thread.sleep(Long.MAX_VALUE);
    }
  }
}
