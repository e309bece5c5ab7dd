package dev.soloist.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.LockLostException;
import dev.soloist.Locker;
import dev.soloist.servers.PostgresServer;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.Ordered;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

class TransactionTest extends Application {
  private static PostgresServer postgres;
  private static DriverManagerDataSource database;
  private static JdbcTemplate sql;

  private final List<String> steps = new CopyOnWriteArrayList<>();
  private final DataSourceTransactionManager manager = new DataSourceTransactionManager(database);

  @EnableAsync
  @EnableTransactionManagement
  static class DefaultOrder {}

  @EnableAsync
  @EnableTransactionManagement(order = Ordered.HIGHEST_PRECEDENCE)
  static class TransactionsFirst {}

  static class Counter {
    @Transactional
    @DistributedLock(key = "counter", waitTime = "2m")
    public void increment() {
      sql.update("update counter set n = ?", count() + 1);
    }

    @Transactional
    @DistributedLock(key = "counter")
    public void fail() {
      sql.update("update counter set n = 99");
      throw new IllegalStateException("declined");
    }

    @Async
    @Transactional
    @DistributedLock(key = "counter")
    public CompletableFuture<Integer> readLater() {
      return CompletableFuture.completedFuture(count());
    }

    @DistributedLock(key = "counter", type = LockType.READ)
    public int read() {
      return count();
    }
  }

  @BeforeAll
  static void startPostgres() {
    postgres = PostgresServer.launch();
    database = new DriverManagerDataSource(postgres.jdbcUrl());
    sql = new JdbcTemplate(database);
    sql.execute("create table counter as select 0 as n");
  }

  @AfterAll
  static void stopPostgres() {
    postgres.close();
  }

  private static int count() {
    return sql.queryForObject("select n from counter", Integer.class);
  }

  private Counter counter(Class<?> configuration) {
    sql.update("update counter set n = 0");
    manager.addListener(
        new TransactionExecutionListener() {
          @Override
          public void beforeBegin(TransactionExecution transaction) {
            note("begin");
          }

          @Override
          public void afterCommit(TransactionExecution transaction, Throwable failure) {
            note("commit");
          }

          @Override
          public void afterRollback(TransactionExecution transaction, Throwable failure) {
            note("rollback");
          }
        });
    context.registerBean(DataSourceTransactionManager.class, () -> manager);
    return start(Counter.class, configuration);
  }

  private void note(String step) {
    steps.add(isHeld("counter") ? step : step + " unlocked");
  }

  private static void concurrently(Runnable increment) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(4);
    try {
      Callable<Object> task = Executors.callable(increment);
      for (Future<Object> each : threads.invokeAll(Collections.nCopies(24, task))) {
        each.get();
      }
    } finally {
      threads.shutdownNow();
    }
    assertThat(count()).isEqualTo(24);
  }

  @ParameterizedTest
  @ValueSource(classes = {DefaultOrder.class, TransactionsFirst.class})
  void concurrentIncrementsLoseNoUpdate(Class<?> configuration) throws Exception {
    concurrently(counter(configuration)::increment);
  }

  @ParameterizedTest
  @ValueSource(classes = {DefaultOrder.class, TransactionsFirst.class})
  void theLockSurroundsTheTransaction(Class<?> configuration) {
    Counter counter = counter(configuration);
    counter.increment();
    assertThatThrownBy(counter::fail).hasMessage("declined");
    assertThat(counter.readLater().join()).isEqualTo(1);
    assertThat(steps).containsExactly("begin", "commit", "begin", "rollback", "begin", "commit");
    assertThat(isHeld("counter")).isFalse();
  }

  @Test
  void incrementsInTheCallersTransactionsLoseNoUpdate() throws Exception {
    Counter counter = counter(DefaultOrder.class);
    concurrently(
        () -> new TransactionTemplate(manager).executeWithoutResult(tx -> counter.increment()));
  }

  @Test
  void aCallersTransactionKeepsAllButAReadLockUntilItEnds() {
    Counter counter = counter(DefaultOrder.class);
    new TransactionTemplate(manager)
        .executeWithoutResult(
            transaction -> {
              counter.read();
              assertThat(isHeld("counter")).isFalse();
              counter.increment();
              counter.increment();
              assertThat(isHeld("counter")).isTrue();
              transaction.setRollbackOnly();
            });
    assertThat(isHeld("counter")).isFalse();
  }

  @Test
  void aLossBeforeTheCallersCommitRollsItBack() {
    Counter counter = counter(DefaultOrder.class);
    assertThatThrownBy(
            () ->
                new TransactionTemplate(manager)
                    .executeWithoutResult(
                        transaction -> {
                          counter.increment();
                          context.getBean(Locker.class).close();
                        }))
        .isInstanceOf(LockLostException.class);
    assertThat(count()).isZero();
  }
}
