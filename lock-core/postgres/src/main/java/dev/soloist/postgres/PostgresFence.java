package dev.soloist.postgres;

import dev.soloist.spi.Settings;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/**
 * Keeps a holder that has lost its lock, perhaps without knowing, from writing after its successor.
 * The token may come from any store.
 *
 * <pre>{@code
 * connection.setAutoCommit(false);
 * PostgresFence.check(connection, "invoices", lease.token());
 * writeInvoices(connection);
 * connection.commit();
 * }</pre>
 */
public final class PostgresFence {
  private static final String SQL =
      Schema.resource("fence.sql") + "select soloist.fence_v1_check(?, ?)";

  private PostgresFence() {}

  /**
   * Passes if no higher token has been committed for the resource, and records this one as part of
   * the connection's transaction. Until that ends, other checks of the resource wait. The table
   * {@code soloist.fence} is created on first use, in the same transaction.
   *
   * @param resource any text that a lock's name may be
   * @throws StaleTokenException if the token is lower; the transaction can then only roll back
   * @throws IllegalArgumentException if the connection is in auto-commit mode, where a check would
   *     protect nothing, or the resource or token is not valid
   * @throws SQLException if the database fails. Above read committed, that includes a serialization
   *     failure when another check has committed since the transaction began.
   */
  public static void check(Connection connection, String resource, long token) throws SQLException {
    run(connection, SQL, resource, token);
  }

  /**
   * As {@link #check(Connection, String, long)}, with the table {@code fence} in another schema.
   */
  public static void check(Connection connection, String schema, String resource, long token)
      throws SQLException {
    run(
        connection,
        new Schema(schema.strip(), Schema.DEFAULT.table()).rename(SQL),
        resource,
        token);
  }

  private static void run(Connection connection, String sql, String resource, long token)
      throws SQLException {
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
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      statement.setString(1, resource);
      statement.setLong(2, token);
      statement.execute();
    } catch (PSQLException e) {
      ServerErrorMessage error = e.getServerErrorMessage();
      if (error != null && Errors.state(e).equals(Errors.STALE_TOKEN)) {
        throw new StaleTokenException(resource, token, Long.parseLong(error.getDetail()), e);
      }
      throw e;
    }
  }
}
