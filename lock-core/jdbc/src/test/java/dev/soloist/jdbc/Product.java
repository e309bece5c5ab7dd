package dev.soloist.jdbc;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.soloist.servers.MySqlServer;
import dev.soloist.servers.Programs;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.UUID;

/** The databases under test. A shared server starts on first use, and ends with the JVM. */
enum Product {
  MYSQL,
  MARIADB,
  H2;

  @SuppressWarnings("ImmutableEnumChecker")
  private MySqlServer shared;

  MySqlServer launch(String... options) {
    assumeFalse(this == MYSQL && Programs.isLeftOut("mysqld"));
    return this == MYSQL ? MySqlServer.launchMySql(options) : MySqlServer.launchMariaDb(options);
  }

  /** Its time zone is not UTC, and its default collation ignores case and trailing spaces. */
  synchronized MySqlServer server() {
    if (shared == null) {
      shared =
          launch(
              "--default-time-zone=+05:45",
              "--character-set-server=latin1",
              "--collation-server=latin1_swedish_ci");
    }
    return shared;
  }

  /** Returns the URL of a new, empty database. */
  String newDatabase() {
    String name = uniqueName();
    if (this == H2) {
      return "jdbc:h2:mem:" + name + ";DB_CLOSE_DELAY=-1";
    }
    sql(server().url(), "create database " + name);
    return server().url(name, MySqlServer.USER, MySqlServer.PASSWORD);
  }

  static String uniqueName() {
    return "t" + UUID.randomUUID().toString().substring(24);
  }

  static String with(String url, String parameters) {
    return url + (url.contains("?") ? "&" : "?") + parameters;
  }

  /** Runs SQL, and returns the first value of its result, or empty text. */
  static String sql(String url, String sql) {
    try (Connection connection = DriverManager.getConnection(url)) {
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
