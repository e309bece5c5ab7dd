package dev.soloist.jdbc;

import dev.soloist.spi.LockStore;
import dev.soloist.spi.LockStoreProvider;
import dev.soloist.spi.StoreUrl;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Set;

/** The example of a user's own dialect in docs/stores/jdbc.md. */
public class ExampleProvider implements LockStoreProvider {
  @Override
  public Set<String> schemes() {
    return Set.of("jdbc:postgresql");
  }

  @Override
  public LockStore open(StoreUrl url) {
    return JdbcLockStore.open(url, new ExampleDialect());
  }

  static class ExampleDialect implements JdbcDialect {
    @Override
    public void createTable(Connection connection) throws SQLException {
      String ddl =
          """
          create table if not exists soloist_records (
            namespace bytea, record_key bytea, record_version bytea not null,
            format_version int not null, content bytea, primary key (namespace, record_key))""";
      try (Statement statement = connection.createStatement()) {
        statement.execute(ddl);
      }
    }

    @Override
    public String clockQuery() {
      return "select (extract(epoch from clock_timestamp()) * 1000000)::bigint as micros"
          + " where not pg_is_in_recovery()";
    }

    @Override
    public ErrorKind classify(SQLException error) {
      return switch (String.valueOf(error.getSQLState())) {
        case "23505" -> ErrorKind.DUPLICATE_KEY;
        case "42P01" -> ErrorKind.MISSING_TABLE;
        case "40001", "40P01" -> ErrorKind.ROLLED_BACK;
        default -> ErrorKind.OTHER;
      };
    }
  }
}
