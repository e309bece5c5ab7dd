package dev.soloist.cli;

import dev.soloist.Locker;
import dev.soloist.dashboard.Dashboard;
import dev.soloist.dashboard.DashboardServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Serves the dashboard until the process is stopped. It starts even while the store is down. */
@Command(
    name = "dashboard",
    sortOptions = false,
    description = {
      "Serves the web dashboard, on loopback and read-only unless told otherwise.",
      "If SOLOIST_DASHBOARD_PASSWORD is set, every viewer needs it. --actions, --allow-host and any address but loopback require it."
    },
    footer = {
      "%nExamples:",
      "  soloist dashboard --port 8080",
      "  SOLOIST_DASHBOARD_PASSWORD=... soloist dashboard --actions"
    })
final class DashboardCommand implements Callable<Integer> {
  private static final String PASSWORD = "SOLOIST_DASHBOARD_PASSWORD";

  private final Context context;

  @Option(names = "--port", paramLabel = "N", description = "Default: 8080. 0 takes any free port.")
  int port = 8080;

  @Option(
      names = "--address",
      paramLabel = "ADDRESS",
      description = "Where to listen. Default: 127.0.0.1.")
  String address = "127.0.0.1";

  @Option(
      names = "--actions",
      description = "Lets viewers run, rerun, backfill, pause and release.")
  boolean actions;

  @Option(
      names = "--allow-host",
      paramLabel = "NAME",
      split = ",",
      description = "A host name under which it is reached, besides localhost.")
  List<String> hosts = new ArrayList<>();

  DashboardCommand(Context context) {
    this.context = context;
  }

  @Override
  public Integer call() throws InterruptedException {
    InetAddress listening = resolve();
    String password = System.getenv().getOrDefault(PASSWORD, "");
    if (password.isEmpty() && (actions || !hosts.isEmpty() || !listening.isLoopbackAddress())) {
      throw new IllegalArgumentException(
          "--actions, --allow-host and an address other than loopback need a password. Set "
              + PASSWORD
              + ".");
    }
    if (port < 0 || port > 65_535) {
      throw new IllegalArgumentException("--port must be from 0 to 65535.");
    }
    // The JDK's server otherwise holds each small answer back for 40 ms, and waits for ever on a
    // client that stalls in its request.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    System.setProperty("sun.net.httpserver.maxReqTime", "30");
    try (Locker locker = context.locker().checkOnStart(false).build()) {
      Dashboard dashboard = Dashboard.of(locker.admin()).address(listening).actions(actions);
      hosts.forEach(dashboard::allowHost);
      try (DashboardServer server =
          (password.isEmpty() ? dashboard : dashboard.password(password)).start(port)) {
        context
            .terminal()
            .say(
                "The dashboard of %s is at %s (%s). Press Ctrl-C to stop."
                    .formatted(
                        locker.admin().describe(),
                        server.uri(),
                        actions ? "with actions" : "read-only"));
        Thread.sleep(Long.MAX_VALUE);
        return Exit.OK;
      }
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "Cannot listen on %s, port %d: %s. Choose another --port or --address."
              .formatted(listening.getHostAddress(), port, e.getMessage()),
          e);
    }
  }

  private InetAddress resolve() {
    try {
      return InetAddress.getByName(address.strip());
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException(
          "--address must be an address of this machine, such as 0.0.0.0.", e);
    }
  }
}
