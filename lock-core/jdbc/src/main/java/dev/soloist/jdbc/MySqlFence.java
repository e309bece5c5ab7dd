package dev.soloist.jdbc;

import dev.soloist.jdbc.JdbcDialect.ErrorKind;
import dev.soloist.spi.Settings;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.sql.Statement;

/**
 * Keeps a holder that has lost its lock, perhaps without knowing, from writing to MySQL or MariaDB
 * after its successor. The token may come from any store.
 *
 * <pre>{@code
 * connection.setAutoCommit(false);
 * MySqlFence.check(connection, "invoices", lease.token());
 * writeInvoices(connection);
 * connection.commit();
 * }</pre>
 */
public final class MySqlFence {
  private static final String LOCK =
      "insert into soloist_fence (resource, token) values (?, ?) on duplicate key update token = token";
  private static final String SELECT = "select token from soloist_fence where resource = ?";
  private static final String RAISE = "update soloist_fence set token = ? where resource = ?";

  private MySqlFence() {}

  /**
   * Creates the table {@code soloist_fence} in the connection's database, unless it exists. A check
   * cannot do so, because DDL commits the transaction that it runs in.
   *
   * @throws IllegalArgumentException if the connection is not in auto-commit mode
   */
  public static void createTable(Connection connection) throws SQLException {
    if (!connection.getAutoCommit()) {
      throw new IllegalArgumentException(
          "Creating a table would commit the transaction. Use a connection in auto-commit mode");
    }
    Sql.update(connection, Sql.resource("mysql-fence.sql"));
  }

  /**
   * Passes if no higher token has been committed for the resource, and records this one as part of
   * the connection's transaction. Until that ends, other checks of the resource wait.
   *
   * @param resource any text that a lock's name may be
   * @throws StaleTokenException if the token is lower. The transaction's writes are then undone,
   *     and further ones fail until it ends.
   * @throws IllegalArgumentException if the connection is in auto-commit mode, where a check would
   *     protect nothing, or the resource or token is not valid
   * @throws SQLException if the database fails. Its state is {@code 40001} if the transaction reads
   *     from a snapshot that is older than another holder's check; repeat the transaction then.
   */
  public static void check(Connection connection, String resource, long token) throws SQLException {
    Settings.name("resource", resource);
    if (token < 1) {
      throw new IllegalArgumentException(
          "token must be positive, as Lease.token() is, but is " + token);
    }
    if (connection.getAutoCommit()) {
      throw new IllegalArgumentException(
          "The connection is in auto-commit mode, so the check would end before the writes begin."
              + " Call it inside the transaction that writes");
    }
    try {
      lockAndRaise(connection, resource, token);
    } catch (SQLException | StaleTokenException e) {
      forbidWrites(connection, e);
      throw e;
    }
  }

  private static void lockAndRaise(Connection connection, String resource, long token)
      throws SQLException {
    try {
      Sql.update(connection, LOCK, resource, token);
    } catch (SQLException e) {
      if (BuiltInDialect.MYSQL.classify(e) == ErrorKind.MISSING_TABLE) {
        throw new SQLException(
            "The table soloist_fence is missing. Call MySqlFence.createTable at start-up, or run"
                + " mysql-fence.sql from soloist-jdbc's jar",
            e.getSQLState(),
            e.getErrorCode(),
            e);
      }
      throw e;
    }
    long highest = select(connection, SELECT + " for update", resource);
    if (highest > token) {
      throw new StaleTokenException(resource, token, highest);
    }
    // A locking read sees the newest row; a plain one sees what the caller's own reads will see.
    if (select(connection, SELECT, resource) != highest) {
      throw new SQLTransactionRollbackException(
          "This transaction reads from a snapshot that lacks the previous holder's writes. Repeat"
              + " it, and check the fence before any read",
          "40001");
    }
    if (highest < token) {
      Sql.update(connection, RAISE, token, resource);
    }
  }

  private static long select(Connection connection, String sql, String resource)
      throws SQLException {
    return Sql.query(connection, sql, row -> row.getLong(1), resource).stream()
        .findFirst()
        .orElse(0L);
  }

  /** MySQL carries on after an error, so a caller that swallowed it would write unfenced. */
  private static void forbidWrites(Connection connection, Exception failure) {
    try (Statement statement = connection.createStatement()) {
      statement.execute("rollback");
      statement.execute("start transaction read only");
    } catch (SQLException e) {
      failure.addSuppressed(e);
    }
  }
}
