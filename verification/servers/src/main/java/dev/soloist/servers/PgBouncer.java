package dev.soloist.servers;

import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** PgBouncer in front of every database and role of a server, which it does not close. */
public final class PgBouncer extends PostgresEndpoint {
  /** For how long a client keeps a server connection. */
  public enum Mode {
    TRANSACTION,
    SESSION
  }

  private final Path program;
  private final PostgresServer server;
  private final Map<String, String> settings = new TreeMap<>();

  private PgBouncer(Path program, PostgresServer server, Mode mode, Map<String, String> extra) {
    super("pgbouncer");
    this.program = program;
    this.server = server;
    settings.put("listen_addr", host());
    settings.put("listen_port", "" + port());
    settings.put("unix_socket_dir", "");
    settings.put("pool_mode", mode.name().toLowerCase(Locale.ROOT));
    settings.put("auth_type", "scram-sha-256");
    settings.put("auth_file", "users.txt");
    settings.put("auth_user", USER);
    settings.put("admin_users", USER);
    // pgjdbc sends this at connect, and PgBouncer refuses parameters that it does not track.
    settings.put("ignore_startup_parameters", "extra_float_digits");
    // By default, clients are turned away for 15 s after the server was found to be down.
    settings.put("server_login_retry", "1");
    settings.putAll(extra);
  }

  /** Starts PgBouncer. */
  public static PgBouncer launch(PostgresServer server, Mode mode) {
    return launch(server, mode, Map.of());
  }

  /** Starts PgBouncer with more settings, such as {@code default_pool_size}. */
  public static PgBouncer launch(PostgresServer server, Mode mode, Map<String, String> settings) {
    Path program = Programs.require("pgbouncer");
    return Ports.retryingClashes(() -> launched(new PgBouncer(program, server, mode, settings)));
  }

  @Override
  void prepare() {
    workspace.write("users.txt", "\"%s\" \"%s\"\n".formatted(USER, PASSWORD));
    StringBuilder ini = new StringBuilder("[databases]\n");
    ini.append("* = host=%s port=%s\n[pgbouncer]\n".formatted(server.host(), server.port()));
    settings.forEach((name, value) -> ini.append(name).append(" = ").append(value).append('\n'));
    workspace.write("pgbouncer.ini", ini.toString());
  }

  @Override
  Command command() {
    return workspace.command(program).add("pgbouncer.ini");
  }

  @Override
  boolean listens(String log) {
    return log.contains("listening on " + address());
  }

  /** It has nothing to save, and no gentler signal ends every version with clients connected. */
  @Override
  String stopSignal() {
    return "KILL";
  }
}
