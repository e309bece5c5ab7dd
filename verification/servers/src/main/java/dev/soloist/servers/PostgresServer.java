package dev.soloist.servers;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** PostgreSQL with SCRAM passwords. Data survives a restart or a kill, even without fsync. */
public final class PostgresServer extends PostgresEndpoint {
  private final Path initdb;
  private final Map<String, String> settings;

  private PostgresServer(Path initdb, Map<String, String> settings) {
    super("postgres");
    this.initdb = initdb;
    this.settings = settings;
  }

  /** Starts a server with fsync off. */
  public static PostgresServer launch() {
    return builder().launch();
  }

  /** Returns a builder for other settings. */
  public static Builder builder() {
    return new Builder();
  }

  /** Creates a database that the superuser owns. */
  public void createDatabase(String name) {
    createDatabase(name, USER);
  }

  /** Creates a database that the role owns. */
  public void createDatabase(String name, String owner) {
    psql("create database " + identifier(name) + " owner " + identifier(owner));
  }

  /** Creates a role that may log in, and has no other privilege of its own. */
  public void createRole(String name, String password) {
    psql("create role " + identifier(name) + " login password " + literal(password));
  }

  @Override
  void prepare() {
    workspace
        .command(initdb)
        .add("--pgdata=data", "--username=" + USER, "--auth=scram-sha-256")
        .add("--pwfile=" + workspace.write("password", PASSWORD))
        .add("--encoding=UTF8", "--locale=C", "--no-sync")
        .run();
  }

  @Override
  Command command() {
    // The server must be of the same version as the initdb that made its data.
    Command command = workspace.command(initdb.resolveSibling("postgres"));
    command.add("-D", "data", "-h", host(), "-p", port(), "-c", "unix_socket_directories=");
    settings.forEach((name, value) -> command.add("-c", name + "=" + value));
    return command;
  }

  @Override
  boolean listens(String log) {
    return log.contains("ready to accept connections");
  }

  /** A fast shutdown: SIGTERM would wait for clients to leave. */
  @Override
  String stopSignal() {
    return "INT";
  }

  /** Leads to crash recovery as SIGKILL does, but orphans no backend and no shared memory. */
  @Override
  String killSignal() {
    return "QUIT";
  }

  private static String identifier(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  private static String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }

  /** Settings for a server. */
  public static final class Builder {
    private final Map<String, String> settings = new LinkedHashMap<>(Map.of("fsync", "off"));

    private Builder() {}

    /** Sets whether commits wait for the disk, as they must in a benchmark. */
    public Builder fsync(boolean on) {
      return setting("fsync", on ? "on" : "off");
    }

    /** Sets a server parameter, such as {@code setting("max_connections", "20")}. */
    public Builder setting(String name, String value) {
      settings.put(name, value);
      return this;
    }

    /** Starts the server. */
    public PostgresServer launch() {
      Path initdb = Programs.require("initdb");
      return Ports.retryingClashes(
          () -> launched(new PostgresServer(initdb, new LinkedHashMap<>(settings))));
    }
  }
}
