package dev.soloist.faults;

import dev.soloist.servers.Server;
import java.sql.SQLException;
import java.util.List;

/** One server of MySQL, MariaDB or H2. */
final class SqlBackend extends Backend {
  private final Server server;
  private final SqlProbe probe;

  SqlBackend(Server server) {
    super(List.of(server));
    this.server = server;
    this.probe = new SqlProbe(server.url());
  }

  @Override
  Server server() {
    return server;
  }

  @Override
  void probe() throws SQLException {
    probe.write();
  }
}
