package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** One call to the data source, or to one of its connections, fails with an {@link Error}. */
@Execution(ExecutionMode.CONCURRENT)
class FailingDataSourceTest extends StoreTestBase {
  private final AtomicReference<String> failing = new AtomicReference<>("");
  private final AtomicInteger borrowed = new AtomicInteger();
  private final DataSource source =
      new DriverManagerDataSource(SERVER.jdbcUrl() + "&ApplicationName=" + schema) {
        @Override
        public Connection getConnection() throws SQLException {
          failOnce("getConnection");
          Connection real = super.getConnection();
          borrowed.incrementAndGet();
          return (Connection)
              Proxy.newProxyInstance(
                  Connection.class.getClassLoader(),
                  new Class<?>[] {Connection.class},
                  (proxy, method, arguments) -> {
                    if (method.getName().equals("close")) {
                      borrowed.decrementAndGet();
                    }
                    failOnce(method.getName());
                    return method.invoke(real, arguments);
                  });
        }
      };

  private void failOnce(String method) {
    if (failing.get().equals(method)) {
      failing.set("");
      throw new OutOfMemoryError("in " + method);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"getConnection", "unwrap"})
  void theNextStepConnectsAndNoConnectionLeaks(String method) {
    LockStore store = storeOn(source, 1);
    failing.set(method);

    assertRefused(store::ping, "Cannot connect", "in " + method);

    assertThat(store.ping()).isPresent();
    assertThat(borrowed).hasValue(1);
  }

  @Test
  void aBrokenConnectionThatFailsToCloseIsReplaced() {
    LockStore store = storeOn(source, 1);
    store.ping();
    sql(
        "select pg_terminate_backend(pid, 60000) from pg_stat_activity where application_name = '$S'");
    failing.set("close");

    assertThat(store.ping()).isPresent();
    assertThat(failing).hasValue("");
  }

  @Test
  void furtherConnectionsAreBorrowedAgain() throws Exception {
    LockStore store = storeOn(source, 2);
    store.acquire(request("report", "a", false));
    // Unlike a step that waits for a lock, this one keeps its connection.
    sql(
        """
        create table $S.gate ();
        create function $S.pass() returns trigger language plpgsql set lock_timeout = 0 as $$
          begin perform from $S.gate; return null; end $$;
        create trigger pass after insert on $S.locks execute function $S.pass()
        """);
    Connection gate = uncommitted("lock table $S.gate");
    var stuck = blocked(() -> store.acquire(request("stuck", "b", false)));
    failing.set("getConnection");
    CountDownLatch answered = new CountDownLatch(1);

    // The first of these steps meets the failure, and a later one has the store borrow again.
    eventually()
        .until(
            () -> {
              new Thread(
                      new FutureTask<>(
                          () -> store.ping().ifPresent(t -> answered.countDown()), null))
                  .start();
              return answered.await(1, TimeUnit.SECONDS);
            });

    assertThat(failing).hasValue("");
    assertThat(stuck).isNotDone();
    gate.commit();
    assertThat(stuck.get()).isInstanceOf(AcquireResult.Granted.class);
  }
}
