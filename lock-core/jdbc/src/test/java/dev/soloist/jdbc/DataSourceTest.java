package dev.soloist.jdbc;

import static dev.soloist.jdbc.Product.sql;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.soloist.Lease;
import dev.soloist.Locker;
import dev.soloist.servers.PostgresServer;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Write;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionTemplate;

/** The store on an application's own pool. */
class DataSourceTest extends StoreTestBase {

  private HikariDataSource pool(String url, int size) {
    HikariDataSource pool = closeLater(new HikariDataSource());
    pool.setJdbcUrl(url);
    pool.setMaximumPoolSize(size);
    pool.setAutoCommit(false);
    return pool;
  }

  private LockStore store(DataSource source) {
    return closeLater(JdbcLockStore.of(source, "default", PATIENCE, null));
  }

  @ParameterizedTest
  @EnumSource
  void aLockNeitherJoinsNorCommitsTheCallersTransaction(Product product) {
    String url = product.newDatabase();
    sql(url, "create table invoices (id int)");
    DataSource pool = pool(url, 3);
    Locker locker =
        closeLater(Locker.builder(store(new TransactionAwareDataSourceProxy(pool))).build());
    new TransactionTemplate(new DataSourceTransactionManager(pool))
        .executeWithoutResult(
            status -> {
              new JdbcTemplate(pool).update("insert into invoices values (1)");
              assertThat(locker.tryAcquire("name")).isPresent();
              status.setRollbackOnly();
            });
    assertThat(locker(url).tryAcquire("name")).isEmpty();
    assertThat(sql(url, "select count(*) from invoices")).isEqualTo("0");
  }

  @ParameterizedTest
  @EnumSource
  void locksAreRenewedAndReleasedInADrainedPool(Product product) throws Exception {
    String url = product.newDatabase();
    HikariDataSource pool = pool(url, 2);
    LockStore store = store(pool);
    Locker locker = closeLater(Locker.builder(store).build());
    List<Lease> leases = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      leases.add(locker.acquire("name-" + i));
    }
    Connection unused = closeLater(pool.getConnection());
    Locker observer = locker(url);
    List<Future<?>> ends = new ArrayList<>();
    for (Lease lease : leases) {
      ends.add(
          threads.submit(
              () -> {
                lease.extend(Duration.ofHours(2));
                assertThat(observer.admin().inspect(lease.name()).holders().get(0).expiresAt())
                    .isAfter(Instant.now().plus(Duration.ofHours(1)));
                lease.close();
              }));
    }
    for (Future<?> end : ends) {
      end.get();
    }
    assertThat(observer.admin().locks()).isEmpty();
  }

  @Test
  void aPoolThatIsDrainedBeforeFirstUseRefusesInTimeAndIsUsedLater() throws Exception {
    HikariDataSource pool = pool(Product.H2.newDatabase(), 1);
    RecordStore records =
        closeLater(JdbcLockStore.of(pool, "default", Duration.ofMillis(300), null))
            .records()
            .orElseThrow();
    try (Connection unused = pool.getConnection()) {
      assertRefused(() -> records.write(new Write("key", "text", null)), "pool's size");
    }
    await().atMost(PATIENCE).ignoreExceptions().until(() -> records.read("key").entry() == null);
  }

  @Test
  void oneConnectionIsKeptAndGoesBackOnClose() {
    HikariDataSource pool = pool(Product.H2.newDatabase(), 4);
    LockStore store = store(pool);
    store.ping();
    assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isOne();
    store.close();
    assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
    assertThat(pool.isClosed()).isFalse();
    assertRefused(store::ping, "closed");
  }

  @Test
  void theLoginTimeoutOfTheJvmIsLeftAlone() {
    int before = DriverManager.getLoginTimeout();
    store(Product.H2.newDatabase() + "?timeout=77s").ping();
    assertThat(DriverManager.getLoginTimeout()).isEqualTo(before);
  }

  @ParameterizedTest
  @EnumSource
  void aConnectionReadsNothingUncommittedAndGoesBackAsItCame(Product product) throws Exception {
    String url = product.newDatabase();
    records(url).write(new Write("key", "text", null));
    HikariDataSource pool = pool(url, 1);
    pool.setTransactionIsolation("TRANSACTION_READ_UNCOMMITTED");
    try (Connection deleter = DriverManager.getConnection(url);
        LockStore store = store(pool)) {
      deleter.setAutoCommit(false);
      sql(deleter, "delete from soloist_records");
      assertThat(store.records().orElseThrow().read("key").entry()).isNotNull();
    }
    try (Connection lent = pool.getConnection()) {
      assertThat(lent.getAutoCommit()).isFalse();
      assertThat(lent.getTransactionIsolation()).isEqualTo(Connection.TRANSACTION_READ_UNCOMMITTED);
    }
  }

  @Test
  void anotherDatabaseNeedsADialect() {
    DataSource pool = pool(closeLater(PostgresServer.launch()).jdbcUrl(), 3);
    assertRefused(store(pool)::ping, "no built-in dialect for PostgreSQL");
    LockStore store =
        JdbcLockStore.of(pool, "default", PATIENCE, new ExampleProvider.ExampleDialect());
    assertThat(closeLater(Locker.builder(closeLater(store)).build()).tryAcquire("name"))
        .isPresent();
  }
}
