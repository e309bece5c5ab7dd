package dev.soloist.jdbc;

import dev.soloist.servers.PostgresServer;
import dev.soloist.testkit.RecordStoreContract;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestInstance;

/** The contract of records, under the settings that are most likely to break it. */
class RecordsContractTest {
  @Nested
  class MySqlCountingChangedRows extends RecordStoreContract {
    @Override
    protected String url() {
      return Product.MYSQL.server().url()
          + "&useAffectedRows=true&useServerPrepStmts=true&connectionTimeZone=Asia/Tokyo"
          + "&sessionVariables=transaction_isolation='SERIALIZABLE'";
    }
  }

  @Nested
  class MariaDbWithoutAutoCommit extends RecordStoreContract {
    @Override
    protected String url() {
      return Product.MARIADB.server().url()
          + "&useAffectedRows=true&autocommit=false&transactionIsolation=READ-UNCOMMITTED"
          + "&sessionVariables=sql_mode='ANSI,NO_BACKSLASH_ESCAPES,EMPTY_STRING_IS_NULL'";
    }
  }

  @Nested
  class MySqlThroughMariaDbsDriver extends RecordStoreContract {
    @Override
    protected String url() {
      return Product.MYSQL.server().url().replace("jdbc:mysql:", "jdbc:mariadb:");
    }
  }

  @Nested
  class MariaDbThroughMySqlsDriver extends RecordStoreContract {
    @Override
    protected String url() {
      return Product.MARIADB.server().url().replace("jdbc:mariadb:", "jdbc:mysql:");
    }
  }

  @Nested
  class H2AsMySql extends RecordStoreContract {
    @Override
    protected String url() {
      return Product.H2.newDatabase()
          + ";MODE=MySQL;DATABASE_TO_LOWER=TRUE;IGNORECASE=TRUE;TIME ZONE=Asia/Kathmandu";
    }
  }

  @Nested
  class H2AsSerializablePostgres extends RecordStoreContract {
    @Override
    protected String url() {
      return Product.H2.newDatabase()
          + ";MODE=PostgreSQL;INIT=set session characteristics as transaction isolation level serializable";
    }
  }

  @Nested
  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  class AUsersOwnDialect extends RecordStoreContract {
    private final PostgresServer server = PostgresServer.launch();

    @Override
    protected String url() {
      return server.jdbcUrl();
    }

    @AfterAll
    void stop() {
      server.close();
    }
  }
}
