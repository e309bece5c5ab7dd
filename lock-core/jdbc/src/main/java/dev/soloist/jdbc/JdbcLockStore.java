package dev.soloist.jdbc;

import dev.soloist.spi.LockStore;
import dev.soloist.spi.Settings;
import dev.soloist.spi.StoreUrl;
import java.time.Duration;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Makes stores on the table {@code soloist_records} of MySQL, MariaDB, H2, or any database with a
 * {@link JdbcDialect}. Making one does not connect.
 *
 * <p>A store never closes the application's pool, and never joins its transactions. It keeps one
 * connection from first use on, so the pool needs at least two.
 */
public final class JdbcLockStore {
  private JdbcLockStore() {}

  /** Returns a store whose calls may take 5 s. The namespace keeps applications apart. */
  public static LockStore of(DataSource dataSource, String namespace) {
    return of(dataSource, namespace, Duration.ofSeconds(5), null);
  }

  /**
   * Returns a store on the application's pool.
   *
   * @param timeout the limit of one call to the database
   * @param dialect null for the built-in one that fits the first connection
   */
  public static LockStore of(
      DataSource dataSource, String namespace, Duration timeout, @Nullable JdbcDialect dialect) {
    Pool pool = new Pool(dataSource::getConnection, 1, Settings.positive("timeout", timeout));
    Database database = new Database(pool, "JDBC DataSource", dialect);
    return LockStore.over(new JdbcRecords(database, StoreUrl.checkNamespace(namespace)), timeout);
  }

  /**
   * Returns a store with a pool of its own, as a {@link dev.soloist.spi.LockStoreProvider} does.
   *
   * @throws IllegalArgumentException if the URL is wrong, or no driver takes it
   */
  public static LockStore open(StoreUrl url, @Nullable JdbcDialect dialect) {
    Pool pool = new Pool(new DriverUrl(url), 4, url.timeout());
    Database database = new Database(pool, url.toString(), dialect);
    return LockStore.over(new JdbcRecords(database, url.namespace()), url.timeout());
  }
}
