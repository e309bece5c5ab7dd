package dev.soloist.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;

/**
 * The store's connections, which it keeps until they break. In front of an application's pool it
 * holds one, so that leases are renewed and released while that pool is drained.
 */
final class Pool extends HikariDataSource {
  interface Source {
    Connection connect() throws SQLException;
  }

  private final Source source;

  Pool(Source source, int size, Duration timeout) {
    this.source = source;
    setPoolName("soloist-jdbc");
    setMaximumPoolSize(size);
    setMinimumIdle(0);
    setIdleTimeout(0);
    setMaxLifetime(0);
    setTransactionIsolation("TRANSACTION_READ_COMMITTED");
    setInitializationFailTimeout(-1);
    setConnectionTimeout(Math.max(250, Math.min(timeout.toMillis(), Integer.MAX_VALUE)));
    // This stand-in ignores the login timeout, which HikariCP would set for the whole JVM.
    setDataSource(
        new HikariDataSource() {
          @Override
          public Connection getConnection() throws SQLException {
            return source.connect();
          }

          @Override
          public int getLoginTimeout() {
            return 1;
          }
        });
  }

  @Override
  public Connection getConnection() throws SQLException {
    // HikariCP reports a wrong password or a server that is down only once its time is up.
    if (source instanceof DriverUrl
        && (!isRunning() || getHikariPoolMXBean().getTotalConnections() == 0)) {
      source.connect().close();
    }
    return super.getConnection();
  }
}
