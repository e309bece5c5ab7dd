package dev.soloist.jdbc;

import dev.soloist.Finding;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * What differs between databases: the DDL, the clock and the error codes. MySQL, MariaDB and H2 are
 * built in. For another database, pass a dialect to {@link JdbcLockStore}, and run the test kit on
 * it.
 */
public interface JdbcDialect {

  /** What an error means to the store. */
  enum ErrorKind {
    /** An insert met a row with the same primary key. */
    DUPLICATE_KEY,
    /** The table does not exist. */
    MISSING_TABLE,
    /** The server undid the statement, as after a deadlock, so it is safe to send it again. */
    ROLLED_BACK,
    /** The server takes no writes, so the store connects anew. */
    READ_ONLY,
    /** Anything else. The SQL state then decides whether a write is in doubt. */
    OTHER
  }

  /**
   * Creates {@code soloist_records}, in auto-commit mode. It needs the binary columns {@code
   * namespace} (64 bytes), {@code record_key} (1,024), {@code record_version} (36) and {@code
   * content} (204,800), and the integer {@code format_version}. The first two are the primary key,
   * and must compare as unsigned bytes. Others must not see the table before it has that key. The
   * call may fail if another replica has just created it.
   */
  void createTable(Connection connection) throws SQLException;

  /**
   * Returns a query for one row with the column {@code micros}: the server's time in microseconds
   * since 1970 in UTC, whatever the session's time zone. On a replica, whose rows may be out of
   * date, it should return no row.
   */
  String clockQuery();

  /** Says what an error of a statement means. */
  ErrorKind classify(SQLException error);

  /** Limits an ordered query to its first rows; by default as standard SQL does. */
  default String limit(String query, int rows) {
    return query + " fetch first " + rows + " rows only";
  }

  /** Checks the server's version and durability; by default nothing. The table exists. */
  default List<Finding> diagnose(Connection connection) throws SQLException {
    return List.of();
  }
}
