package dev.soloist.dashboard;

import static java.util.Objects.requireNonNull;

import dev.soloist.LockAdmin;
import dev.soloist.internal.dashboard.Access;
import dev.soloist.internal.dashboard.Site;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Sets up the dashboard on a small web server of its own. Unless told otherwise, it listens on
 * loopback and only reads.
 *
 * <pre>{@code
 * DashboardServer server = Dashboard.of(locker.admin()).start(8080);
 * }</pre>
 */
public final class Dashboard {
  private final LockAdmin admin;
  private final List<String> hosts = new ArrayList<>();
  private InetAddress address = InetAddress.getLoopbackAddress();
  private @Nullable String password;
  private boolean actions;

  private Dashboard(LockAdmin admin) {
    this.admin = requireNonNull(admin, "admin");
  }

  /** Begins a dashboard of the store. The caller keeps the locker open while it is served. */
  public static Dashboard of(LockAdmin admin) {
    return new Dashboard(admin);
  }

  /**
   * Asks every viewer for this password, of at least 8 characters. The user name is free, and is
   * what the history notes as the requester.
   */
  public Dashboard password(String password) {
    this.password = requireNonNull(password, "password");
    return this;
  }

  /** Lets viewers run, pause and release. That needs a {@link #password}. */
  public Dashboard actions(boolean actions) {
    this.actions = actions;
    return this;
  }

  /** Listens on this address. Any but a loopback address needs a {@link #password}. */
  public Dashboard address(InetAddress address) {
    this.address = requireNonNull(address, "address");
    return this;
  }

  /**
   * Also answers under this host name, besides {@code localhost} and IP addresses. That needs a
   * {@link #password}.
   */
  public Dashboard allowHost(String name) {
    hosts.add(requireNonNull(name, "name"));
    return this;
  }

  /**
   * Serves the dashboard until the result is closed.
   *
   * @param port the port, or 0 for any free one
   * @throws IllegalArgumentException if a setting is wrong, or needs a password that is missing
   * @throws IOException if the port cannot be opened
   */
  public DashboardServer start(int port) throws IOException {
    if (password == null && (actions || !address.isLoopbackAddress() || !hosts.isEmpty())) {
      throw new IllegalArgumentException(
          "The dashboard needs a password for actions, for an address other than loopback, and for"
              + " another host name.");
    }
    return new DashboardServer(
        new Site(admin, new Access(password, actions, hosts)),
        new InetSocketAddress(address, port));
  }
}
