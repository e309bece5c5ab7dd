package dev.soloist.servers;

import java.nio.file.Path;

/** Something that speaks PostgreSQL's protocol: the server, or PgBouncer in front of it. */
public abstract class PostgresEndpoint extends ServerProcess {
  /** The superuser. */
  public static final String USER = "postgres";

  /** The superuser's password: distinctive, so that a test can check that it never leaks. */
  public static final String PASSWORD = "pg-s3cret-pw";

  /** The database that exists from the start. */
  public static final String DATABASE = "postgres";

  PostgresEndpoint(String name) {
    super(Workspace.unprivileged(name), Ports.free());
  }

  @Override
  public final String url() {
    return url(DATABASE);
  }

  /** Returns a {@code postgresql://} URL for the superuser. */
  public final String url(String database) {
    return url(database, USER, PASSWORD);
  }

  /** Returns a {@code postgresql://} URL. */
  public final String url(String database, String user, String password) {
    return "postgresql://"
        + Urls.userInfo(user, password)
        + address()
        + "/"
        + Urls.encode(database);
  }

  /** Returns a {@code postgres-advisory://} URL for the superuser and the default database. */
  public final String advisoryUrl() {
    return url().replaceFirst("^postgresql", "postgres-advisory");
  }

  /** Returns a JDBC URL for the superuser and the default database. */
  public final String jdbcUrl() {
    return jdbcUrl(DATABASE);
  }

  /** Returns a JDBC URL for the superuser. */
  public final String jdbcUrl(String database) {
    return jdbcUrl(database, USER, PASSWORD);
  }

  /** Returns a JDBC URL with the credentials as parameters. */
  public final String jdbcUrl(String database, String user, String password) {
    return "jdbc:postgresql://%s/%s?user=%s&password=%s"
        .formatted(address(), Urls.encode(database), Urls.encode(user), Urls.encode(password));
  }

  /** Runs SQL as the superuser in the default database. See {@link #psqlAt}. */
  public final String psql(String sql) {
    return psql(DATABASE, sql);
  }

  /** Runs SQL as the superuser. See {@link #psqlAt}. */
  public final String psql(String database, String sql) {
    return psqlAt(url(database), sql);
  }

  /** Runs SQL at a {@code postgresql://} URL, and returns a line per row. An error throws. */
  public static String psqlAt(String url, String sql) {
    Path psql = Programs.require("psql");
    return new Command(psql, "--no-psqlrc", "--no-password", "--quiet", "--tuples-only")
        .add("--no-align", "--dbname", url, "--command", sql)
        .env("PGCLIENTENCODING", "UTF8")
        .run();
  }

  @Override
  final boolean answers() {
    return psql("select 1").equals("1");
  }
}
