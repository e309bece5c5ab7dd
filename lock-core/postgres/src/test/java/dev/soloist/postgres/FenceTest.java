package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.soloist.Lease;
import dev.soloist.Locker;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Execution(ExecutionMode.CONCURRENT)
class FenceTest extends StoreTestBase {

  private Connection transaction() throws SQLException {
    Connection connection =
        closeLater(DriverManager.getConnection(SERVER.jdbcUrl() + "&ApplicationName=" + schema));
    connection.setAutoCommit(false);
    return connection;
  }

  private void commit(Connection connection, String resource, long token) throws SQLException {
    PostgresFence.check(connection, schema, resource, token);
    connection.commit();
  }

  /** Starts a check, and returns when it waits for another transaction. */
  private Future<?> blockedCheck(long token) throws SQLException {
    Connection connection = transaction();
    return blocked(
        () -> {
          commit(connection, "invoices", token);
          return true;
        });
  }

  @Test
  void onlyALowerTokenOfTheSameResourceIsRefused() throws SQLException {
    Connection connection = transaction();
    String resource = "it's; -- \\ ü?";
    commit(connection, resource, 5);
    commit(connection, resource, 5);
    commit(connection, resource, Long.MAX_VALUE);
    commit(connection, "other", 1);

    StaleTokenException stale =
        catchThrowableOfType(StaleTokenException.class, () -> commit(connection, resource, 6));

    assertThat(List.of(stale.resource(), stale.token(), stale.highest()))
        .isEqualTo(List.of(resource, 6L, Long.MAX_VALUE));
  }

  @Test
  void aCallerThatSwallowsTheRefusalStillCannotCommit() throws SQLException {
    Connection connection = transaction();
    commit(connection, "invoices", 2);
    Shared.sql(connection, "create table " + schema + ".written ()");

    assertThatThrownBy(() -> PostgresFence.check(connection, schema, "invoices", 1))
        .isInstanceOf(StaleTokenException.class);
    connection.commit();

    assertThat(sql("select to_regclass('$S.written') is null")).isEqualTo("t");
  }

  @ParameterizedTest
  @CsvSource({"true, true", "true, false", "false, true", "false, false"})
  void anOlderTokenWaitsForANewerOnesTransaction(boolean commits, boolean installed)
      throws Exception {
    Connection newer = transaction();
    if (installed) {
      commit(newer, "invoices", 1);
    }
    PostgresFence.check(newer, schema, "invoices", 3);
    Future<?> older = blockedCheck(2);

    if (commits) {
      newer.commit();
      assertThatThrownBy(older::get).hasCauseInstanceOf(StaleTokenException.class);
    } else {
      newer.rollback();
      older.get();
    }

    assertThat(sql("select token from $S.fence")).isEqualTo(commits ? "3" : "2");
  }

  @ParameterizedTest
  @ValueSource(
      ints = {
        Connection.TRANSACTION_READ_COMMITTED,
        Connection.TRANSACTION_REPEATABLE_READ,
        Connection.TRANSACTION_SERIALIZABLE
      })
  void concurrentTransactionsCommitInTheOrderOfTheirTokens(int isolation) throws Exception {
    sql("create table public.$S (n serial, token bigint)");
    AtomicLong tokens = new AtomicLong(10);

    List<Integer> committed =
        together(
            6,
            thread ->
                () -> {
                  Connection connection = transaction();
                  connection.setTransactionIsolation(isolation);
                  Random lag = new Random(thread);
                  int count = 0;
                  for (int i = 0; i < 40; i++) {
                    long token = tokens.incrementAndGet() - lag.nextInt(8);
                    try {
                      PostgresFence.check(connection, schema, "invoices", token);
                      Shared.sql(
                          connection,
                          "insert into public." + schema + " (token) values (" + token + ")");
                      connection.commit();
                      count++;
                    } catch (StaleTokenException e) {
                      connection.rollback();
                    } catch (SQLException e) {
                      assertThat(e.getSQLState()).as(e.toString()).isEqualTo("40001");
                      assertThat(isolation).isNotEqualTo(Connection.TRANSACTION_READ_COMMITTED);
                      connection.rollback();
                    }
                  }
                  return count;
                });

    List<Long> written =
        Stream.of(
                sql("select string_agg(token::text, ',' order by n) from public.$S").split(",", -1))
            .map(Long::valueOf)
            .toList();
    assertThat(written)
        .isSorted()
        .hasSize(committed.stream().mapToInt(n -> n).sum())
        .hasSizeBetween(2, 239);
  }

  @Test
  void theStoreAndTheFenceMayCreateTheSchemaAtOnce() throws Exception {
    Locker locker = locker(Kind.LEASES);
    Connection connection = transaction();
    PostgresFence.check(connection, schema, "invoices", 1);

    Future<Lease> lease =
        CompletableFuture.supplyAsync(
            () -> locker.acquire("report"), task -> new Thread(task).start());
    eventually()
        .until(
            () ->
                sql("select count(*) from pg_stat_activity where application_name = '$S' and wait_event = 'transactionid'")
                    .equals("1"));
    connection.commit();

    assertThat(lease.get().isHeld()).isTrue();
  }

  @Test
  void aRoleThatMayNotCreateUsesTheInstalledFence() throws SQLException {
    commit(transaction(), "invoices", 2);
    plainRole(Kind.LEASES);
    sql("grant usage on schema $S to $S; grant select, insert, update on $S.fence to $S");
    Connection connection = transaction();
    Shared.sql(connection, "set role " + schema);

    commit(connection, "invoices", 3);

    assertThat(sql("select token from $S.fence")).isEqualTo("3");
  }

  @Test
  void aCheckThatWouldProtectNothingIsRefused() throws SQLException {
    Connection connection = transaction();
    assertThatThrownBy(() -> PostgresFence.check(connection, "invoices", 0))
        .hasMessageContaining("token must be positive");
    assertThatThrownBy(() -> PostgresFence.check(connection, "", 1))
        .hasMessageContaining("resource must have");
    connection.setAutoCommit(true);
    assertThatThrownBy(() -> PostgresFence.check(connection, "invoices", 1))
        .hasMessageContaining("auto-commit");
  }
}
