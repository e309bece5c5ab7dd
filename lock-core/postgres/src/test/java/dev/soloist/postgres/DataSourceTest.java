package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.spi.LockStore;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionTemplate;

@Execution(ExecutionMode.CONCURRENT)
class DataSourceTest extends StoreTestBase {
  private static final Duration LEASE = Duration.ofSeconds(6);

  private HikariDataSource pool(int size) {
    HikariDataSource pool = closeLater(new HikariDataSource());
    pool.setJdbcUrl(SERVER.jdbcUrl());
    pool.setMaximumPoolSize(size);
    pool.setConnectionTimeout(PATIENCE.toMillis());
    return pool;
  }

  private Locker lockerOn(DataSource source) {
    LockStore store = PostgresLockStore.builder(source).schema(schema).timeout(PATIENCE).build();
    return closeLater(Locker.builder(store).build());
  }

  @ParameterizedTest
  @CsvSource({
    "false, TRANSACTION_READ_COMMITTED",
    "true, TRANSACTION_REPEATABLE_READ",
    "false, TRANSACTION_SERIALIZABLE"
  })
  void locksExcludeWhateverThePoolsDefaultsAndLeaveThemAlone(boolean autoCommit, String isolation)
      throws Exception {
    HikariDataSource pool = pool(4);
    pool.setAutoCommit(autoCommit);
    pool.setTransactionIsolation(isolation);
    Locker locker = lockerOn(pool);
    AtomicInteger inside = new AtomicInteger();
    List<Long> tokens = new CopyOnWriteArrayList<>();

    together(
        4,
        thread ->
            () -> {
              for (int i = 0; i < 15; i++) {
                try (Lease lease = locker.acquire("report", WAIT)) {
                  assertThat(inside.incrementAndGet()).isOne();
                  tokens.add(lease.token());
                  Thread.sleep(1);
                  inside.decrementAndGet();
                }
              }
              return true;
            });
    locker.close();

    assertThat(tokens).hasSize(60).isSorted().doesNotHaveDuplicates();
    for (int i = 0; i < 4; i++) {
      Connection connection = closeLater(pool.getConnection());
      assertThat(connection.getAutoCommit()).isEqualTo(autoCommit);
      assertThat(connection.getNetworkTimeout()).isZero();
      assertThat(isolation)
          .endsWith(
              Shared.sql(
                  connection,
                  "select upper(replace(current_setting('transaction_isolation'), ' ', '_'))"));
      assertThat(Shared.sql(connection, "select count(*) from pg_listening_channels()"))
          .isEqualTo("0");
    }
  }

  @Test
  void aLockTakenInALongTransactionThatRollsBackHasItsFullLease() {
    HikariDataSource pool = pool(3);
    Locker locker = lockerOn(new TransactionAwareDataSourceProxy(pool));
    JdbcTemplate jdbc = new JdbcTemplate(pool);
    sql("create table public.$S (n integer)");
    AtomicReference<String> asked = new AtomicReference<>();

    Lease lease =
        new TransactionTemplate(new DataSourceTransactionManager(pool))
            .execute(
                transaction -> {
                  jdbc.execute("insert into public." + schema + " select 1 from pg_sleep(1)");
                  asked.set(sql("select clock_timestamp()"));
                  transaction.setRollbackOnly();
                  return locker.acquire(
                      "report", LockOptions.defaults().withLease(Duration.ofHours(1)));
                });

    assertThat(sql("select count(*) from public.$S")).isEqualTo("0");
    assertThat(
            sql("select expires_at >= timestamptz '" + asked.get() + "' + '1 hour' from $S.locks"))
        .isEqualTo("t");
    assertThat(lease.isHeld()).isTrue();
    assertThat(locker(Kind.LEASES).tryAcquire("report")).isEmpty();
  }

  @Test
  void twentyHoldersThatRunSqlShareAPoolOfTwo() throws Exception {
    HikariDataSource pool = pool(2);
    Locker locker = lockerOn(pool);
    LockOptions options = WAIT.withLease(LEASE);
    CyclicBarrier allHold = new CyclicBarrier(20);

    // The queries take turns on one connection, and so keep the pool drained for over a lease.
    List<Boolean> held =
        together(
            20,
            i ->
                () ->
                    locker.withLock(
                        "report-" + i,
                        options,
                        lease -> {
                          allHold.await(PATIENCE.toSeconds(), TimeUnit.SECONDS);
                          try (Connection connection = pool.getConnection()) {
                            Shared.sql(connection, "select pg_sleep(0.4)");
                          }
                          return lease.isHeld();
                        }));

    assertThat(held).containsOnly(true);
    assertThat(sql("select count(*) from $S.locks")).isEqualTo("0");
  }

  @Test
  void aWaiterIsServedWhileThePoolIsDrained() throws Exception {
    HikariDataSource pool = pool(2);
    Locker locker = lockerOn(pool);
    closeLater(pool.getConnection());
    Lease first = locker(Kind.LEASES).acquire("report");

    CompletableFuture<Lease> second =
        CompletableFuture.supplyAsync(
            () -> locker.acquire("report", WAIT), task -> new Thread(task).start());
    eventually().until(() -> sql("select wanted from $S.locks").equals("t"));
    first.close();

    assertThat(second.get().token()).isGreaterThan(first.token());
  }

  @Test
  void aPoolOfOneIsRefused() {
    assertThatThrownBy(() -> PostgresLockStore.of(pool(1)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("maximumPoolSize");
  }
}
