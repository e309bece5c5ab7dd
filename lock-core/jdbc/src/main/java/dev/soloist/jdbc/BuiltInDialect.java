package dev.soloist.jdbc;

import static dev.soloist.Finding.Severity.ERROR;
import static dev.soloist.Finding.Severity.OK;
import static dev.soloist.Finding.Severity.WARNING;

import dev.soloist.Finding;
import dev.soloist.LockStoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;

/** The databases that the store is tested on. */
enum BuiltInDialect implements JdbcDialect {
  /** Also MariaDB. */
  MYSQL {
    @Override
    public void createTable(Connection connection) throws SQLException {
      Sql.update(connection, Sql.resource("mysql.sql"));
    }

    /** Compares read_only as text, since it is a number on some servers and a word on others. */
    @Override
    public String clockQuery() {
      return "select timestampdiff(microsecond, '1970-01-01', utc_timestamp(6)) as micros from dual"
          + " where concat(@@read_only) in ('0', 'OFF') and not @@innodb_read_only";
    }

    @Override
    public ErrorKind classify(SQLException error) {
      return switch (error.getErrorCode()) {
        case 1062 -> ErrorKind.DUPLICATE_KEY;
        case 1146 -> ErrorKind.MISSING_TABLE;
        // A row newer than the snapshot, a lock wait that timed out, a deadlock.
        case 1020, 1205, 1213 -> ErrorKind.ROLLED_BACK;
        case 1290, 1792, 1836 -> ErrorKind.READ_ONLY;
        default -> ErrorKind.OTHER;
      };
    }

    @Override
    public String limit(String query, int rows) {
      return query + " limit " + rows;
    }

    @Override
    public List<Finding> diagnose(Connection connection) throws SQLException {
      // MySQL's driver reports every MariaDB before 11 as 5.5.5, so ask the server.
      String version = Sql.text(connection, "select version()", 1);
      boolean mariaDb = version.contains("MariaDB");
      String ddl = Sql.text(connection, "show create table soloist_records", 2);
      boolean fits = ddl.contains("InnoDB") && !ddl.matches("(?s).*(space|_key)\\W* (var)?char.*");
      String flushes =
          "select @@innodb_flush_log_at_trx_commit = 1 and (@@sync_binlog = 1 or not @@log_bin)";
      return List.of(
          mariaDb ? version("MariaDB", version, 10, 6) : version("MySQL", version, 8, 0),
          fits
              ? new Finding("table", OK, "It is an InnoDB table with binary keys")
              : new Finding("table", ERROR, "It needs InnoDB and binary keys, as in mysql.sql"),
          durability(
              Sql.text(connection, flushes, 1).equals("1"),
              "Set innodb_flush_log_at_trx_commit=1 and sync_binlog=1"));
    }
  },

  H2 {
    /** H2 lets others insert into a new table before it has added the primary key. */
    @Override
    public void createTable(Connection connection) throws SQLException {
      String draft = "soloist_records_" + UUID.randomUUID().toString().replace("-", "");
      Sql.update(connection, Sql.resource("h2.sql").replace("soloist_records", draft));
      try {
        Sql.update(connection, "alter table " + draft + " rename to soloist_records");
      } finally {
        Sql.update(connection, "drop table if exists " + draft);
      }
    }

    @Override
    public String clockQuery() {
      return "select cast(extract(epoch from current_timestamp(6)) * 1000000 as bigint) as micros";
    }

    @Override
    public ErrorKind classify(SQLException error) {
      return switch (error.getErrorCode()) {
        case 23505 -> ErrorKind.DUPLICATE_KEY;
        case 42102, 42103, 42104 -> ErrorKind.MISSING_TABLE;
        // A deadlock, a lock wait that timed out, a concurrent update.
        case 40001, 50200, 90131 -> ErrorKind.ROLLED_BACK;
        case 90097 -> ErrorKind.READ_ONLY;
        default -> ErrorKind.OTHER;
      };
    }

    @Override
    public List<Finding> diagnose(Connection connection) throws SQLException {
      return List.of(
          version("H2", connection.getMetaData().getDatabaseProductVersion(), 2, 2),
          durability(false, "H2 does not wait for the disk; keep it for tests and development"));
    }
  };

  static JdbcDialect of(Connection connection) throws SQLException {
    String product = connection.getMetaData().getDatabaseProductName();
    return switch (product) {
      case "MySQL", "MariaDB" -> MYSQL;
      case "H2" -> H2;
      default ->
          throw LockStoreException.refused(
              "There is no built-in dialect for %s. Give JdbcLockStore a JdbcDialect, or for PostgreSQL use soloist-postgres."
                  .formatted(product),
              null);
    };
  }

  static Finding version(String product, String version, int major, int minor) {
    String[] parts = version.split("\\D+", 3);
    int found = Integer.parseInt(parts[0]) * 1000 + Integer.parseInt(parts[1]);
    String is = product + " " + version;
    return found >= major * 1000 + minor
        ? new Finding("version", OK, is)
        : new Finding("version", ERROR, is + " is too old. Upgrade to " + major + "." + minor);
  }

  private static Finding durability(boolean durable, String step) {
    return durable
        ? new Finding("durability", OK, "Commits wait for the disk")
        : new Finding(
            "durability", WARNING, "A crash can lose claims, so a firing can run twice. " + step);
  }
}
