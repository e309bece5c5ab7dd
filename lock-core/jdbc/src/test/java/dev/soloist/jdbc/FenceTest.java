package dev.soloist.jdbc;

import static dev.soloist.jdbc.Product.sql;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

@ParameterizedClass
@EnumSource(
    names = {"MYSQL", "MARIADB"},
    value = Product.class)
class FenceTest extends StoreTestBase {
  @Parameter Product product;
  private String url;

  @BeforeEach
  void createTables() throws SQLException {
    url = product.newDatabase();
    try (Connection connection = DriverManager.getConnection(url)) {
      MySqlFence.createTable(connection);
      MySqlFence.createTable(connection);
      sql(connection, "create table invoices (id int)");
    }
  }

  private Connection transaction() throws SQLException {
    Connection connection = closeLater(DriverManager.getConnection(url));
    connection.setAutoCommit(false);
    return connection;
  }

  private void commitCheck(String resource, long token) throws SQLException {
    Connection connection = transaction();
    MySqlFence.check(connection, resource, token);
    connection.commit();
  }

  @Test
  void onlyALowerTokenOfTheSameResourceIsRefused() throws SQLException {
    for (long token : List.of(5L, 5L, 7L)) {
      commitCheck("a", token);
    }
    for (String other : List.of("A", "a ", "á", "'; --", "😀".repeat(128))) {
      commitCheck(other, 1);
    }
    assertThatThrownBy(() -> commitCheck("a", 6))
        .isInstanceOfSatisfying(
            StaleTokenException.class,
            e ->
                assertThat(List.of(e.resource(), e.token(), e.highest()))
                    .isEqualTo(List.of("a", 6L, 7L)));
  }

  @Test
  void aCheckThatIsRolledBackCountsForNothing() throws SQLException {
    commitCheck("a", 1);
    Connection connection = transaction();
    MySqlFence.check(connection, "a", 9);
    connection.rollback();
    assertThat(sql(url, "select token from soloist_fence")).isEqualTo("1");
  }

  @Test
  void aCallerThatSwallowsTheExceptionCommitsNothing() throws SQLException {
    commitCheck("a", 2);
    Connection stale = transaction();
    sql(stale, "insert into invoices values (1)");
    assertThatThrownBy(() -> MySqlFence.check(stale, "a", 1))
        .isInstanceOf(StaleTokenException.class);
    assertThatThrownBy(() -> sql(stale, "insert into invoices values (2)"))
        .hasMessageContaining("READ ONLY");
    stale.commit();
    assertThat(sql(url, "select count(*) from invoices")).isEqualTo("0");
  }

  @Test
  void underSpringTheExceptionArrivesAndThePooledConnectionWritesAgain() throws SQLException {
    commitCheck("a", 2);
    HikariDataSource pool = closeLater(new HikariDataSource());
    pool.setJdbcUrl(url);
    pool.setMaximumPoolSize(1);
    JdbcTemplate jdbc = new JdbcTemplate(pool);
    ConnectionCallback<Void> check =
        connection -> {
          MySqlFence.check(connection, "a", 1);
          return null;
        };
    TransactionTemplate transactions =
        new TransactionTemplate(new DataSourceTransactionManager(pool));
    assertThatThrownBy(() -> transactions.execute(status -> jdbc.execute(check)))
        .isInstanceOf(StaleTokenException.class);
    assertThat(jdbc.update("insert into invoices values (1)")).isOne();
  }

  @Test
  void aCheckWaitsForAnOpenOneAndThenSeesItsToken() throws Exception {
    Connection successor = transaction();
    Connection stale = transaction();
    MySqlFence.check(successor, "a", 2);
    Future<?> waiting =
        threads.submit(
            () -> {
              MySqlFence.check(stale, "a", 1);
              return null;
            });
    awaitLockWaits(url, 1);
    successor.commit();
    assertThatThrownBy(waiting::get).hasCauseInstanceOf(StaleTokenException.class);
  }

  @Test
  void aSnapshotFromBeforeThePreviousHoldersCheckMustBeRepeated() throws SQLException {
    commitCheck("a", 1);
    Connection early = transaction();
    sql(early, "select count(*) from invoices");
    commitCheck("a", 2);
    assertThatThrownBy(() -> MySqlFence.check(early, "a", 3))
        .isInstanceOfSatisfying(
            SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("40001"));
    early.rollback();
    MySqlFence.check(early, "a", 3);
    early.commit();
    assertThat(sql(url, "select token from soloist_fence")).isEqualTo("3");
  }

  @Test
  void misuseNamesTheStep() throws SQLException {
    Connection autoCommit = closeLater(DriverManager.getConnection(url));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> MySqlFence.check(autoCommit, "a", 1))
        .withMessageContaining("auto-commit");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> MySqlFence.createTable(transaction()))
        .withMessageContaining("would commit");
    assertThatIllegalArgumentException().isThrownBy(() -> commitCheck("a", 0));
    sql(url, "drop table soloist_fence");
    assertThatThrownBy(() -> commitCheck("a", 1)).hasMessageContaining("MySqlFence.createTable");
  }
}
