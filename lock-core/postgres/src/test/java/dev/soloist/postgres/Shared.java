package dev.soloist.postgres;

import dev.soloist.servers.PostgresServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** The server of all tests that do not stop it. It ends with the JVM. */
final class Shared {
  /** Without autovacuum, every write on the server is a test's. */
  static final PostgresServer SERVER =
      PostgresServer.builder()
          .setting("max_connections", "300")
          .setting("autovacuum", "off")
          .launch();

  private Shared() {}

  /** Runs SQL as the superuser, and returns the first value of its result, or empty text. */
  static String sql(String sql) {
    try (Connection connection = DriverManager.getConnection(SERVER.jdbcUrl())) {
      return sql(connection, sql);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  static String sql(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      ResultSet rows = statement.execute(sql) ? statement.getResultSet() : null;
      return rows != null && rows.next() ? rows.getString(1) : "";
    }
  }
}
