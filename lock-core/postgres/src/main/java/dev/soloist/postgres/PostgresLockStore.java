package dev.soloist.postgres;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import dev.soloist.Finding;
import dev.soloist.LockStoreException;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.BatchStep;
import dev.soloist.spi.Release;
import dev.soloist.spi.RenewResult;
import dev.soloist.spi.Renewal;
import dev.soloist.spi.Settings;
import dev.soloist.spi.StoreUrl;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;

/**
 * Keeps locks as rows that expire by the database's clock. A lock outlives a dropped connection and
 * a restart of the server, and works behind PgBouncer in any mode.
 *
 * <p>{@code Locker.open("postgresql://user:password@host/database")} makes one with connections of
 * its own. To use the application's pool:
 *
 * <pre>{@code
 * Locker locker = Locker.builder(PostgresLockStore.of(dataSource)).build();
 * }</pre>
 *
 * <p>Each step is a transaction of its own, never part of the caller's, whatever the data source's
 * defaults. The store keeps one of the pool's connections until it is closed, so that a busy pool
 * cannot starve renewals; the pool needs at least two. The data source is never closed.
 */
public final class PostgresLockStore extends TableStore {
  private static final int MAX_CONNECTIONS = 7;

  private final Runnable closePool;
  private final Batcher batcher =
      new Batcher() {
        @Override
        public void run(
            List<BatchStep<AcquireRequest, AcquireResult>> acquires,
            List<BatchStep<Release, Boolean>> releases) {
          Batch batch = batch(acquires, releases);
          connections.run(batch.need(), link -> batch.run(link, null)).requireNoDoubt();
        }

        /**
         * One batch at a time makes batches large, which pays because a transaction costs the
         * server as much as several steps.
         */
        @Override
        public int parallelCalls() {
          return 1;
        }
      };

  private PostgresLockStore(
      Config config, Connections connections, ScheduledExecutorService timer, Runnable closePool) {
    super(config, connections, timer);
    this.closePool = closePool;
  }

  /** Makes a store on the data source with default settings, without connecting. */
  public static PostgresLockStore of(DataSource dataSource) {
    return builder(dataSource).build();
  }

  /** Starts a store on a data source whose connections are, or wrap, those of pgjdbc. */
  public static Builder builder(DataSource dataSource) {
    return new Builder(requireNonNull(dataSource, "dataSource"));
  }

  /**
   * Returns the SQL that creates the tables and functions of both stores under these names, for
   * teams that migrate by hand. The defaults are {@code soloist} and {@code locks}.
   */
  public static String schemaSql(String schema, String table) {
    Schema names = new Schema(schema, table);
    return names.sql("schema.sql") + names.sql("records.sql");
  }

  static PostgresLockStore open(StoreUrl storeUrl) {
    PostgresUrl url = new PostgresUrl(storeUrl, "maxConnections");
    Config config = url.config();
    int max = url.count("maxConnections", MAX_CONNECTIONS);
    ScheduledExecutorService timer = Threads.scheduler("keeper");
    // The pool starts when two steps first overlap. The reserve bypasses it, and so reports a
    // wrong password, and finds a server that is back, without the pool's delays.
    HikariDataSource pool = new HikariDataSource();
    pool.setDataSource(url.source());
    pool.setPoolName("soloist-postgres");
    pool.setMaximumPoolSize(Math.max(1, max - 1));
    pool.setMinimumIdle(0);
    pool.setIdleTimeout(Duration.ofMinutes(1).toMillis());
    pool.setConnectionTimeout(Math.max(250, config.timeoutMillis()));
    pool.setValidationTimeout(Math.max(250, config.timeoutMillis()));
    pool.setInitializationFailTimeout(-1);
    pool.setThreadFactory(Threads.named("pool"));
    pool.setScheduledExecutor(timer);
    return new PostgresLockStore(
        config, new Connections(config, url.source(), pool, max), timer, pool::close);
  }

  @Override
  public AcquireResult acquire(AcquireRequest request) {
    startSweeping();
    return connections.run(
        Need.ANY, link -> steps.acquire(link, null, request, false, request.lease()));
  }

  @Override
  public RenewResult renew(List<Renewal> batch) {
    return batch.isEmpty()
        ? new RenewResult(Map.of(), Set.of())
        : connections.run(Need.RENEWAL, link -> renewOn(link, null, batch, Renewal::lease));
  }

  @Override
  public boolean release(Release release) {
    AtomicBoolean replyLost = new AtomicBoolean();
    boolean wasLive =
        connections.run(
            Need.RELEASE,
            link -> {
              try {
                boolean live = steps.release(link, null, release, null);
                if (Steps.needsConfirming(release, live)) {
                  steps.confirmEnd(link, null, release);
                }
                return live;
              } catch (SQLException e) {
                replyLost.compareAndSet(false, Errors.isDisconnect(e));
                throw e;
              }
            });
    if (!wasLive && replyLost.get()) {
      // The first try may have been the release, so this is no sign of a lost lease.
      throw new LockStoreException(
          "The connection to Postgres at " + config.address() + " was lost during a release", null);
    }
    return wasLive;
  }

  @Override
  public Optional<Batcher> batcher(String name) {
    return Optional.of(batcher);
  }

  @Override
  public List<Finding> diagnose() {
    return doctor().ofLeases();
  }

  @Override
  public void close() {
    super.close();
    closePool.run();
  }

  /** Returns the store's address, table and namespace, without credentials. */
  @Override
  public String toString() {
    return "Postgres leases at " + config;
  }

  /** Settings of a store on a data source. A bad value is an {@link IllegalArgumentException}. */
  public static final class Builder {
    private final DataSource dataSource;
    private String namespace = "default";
    private Schema schema = Schema.DEFAULT;
    private boolean createSchema = true;
    private Duration timeout = Duration.ofSeconds(5);
    private int maxConnections = MAX_CONNECTIONS;

    private Builder(DataSource dataSource) {
      this.dataSource = dataSource;
    }

    /** Keeps this application's names apart from others' in the table. Default: {@code default}. */
    public Builder namespace(String namespace) {
      this.namespace = StoreUrl.checkNamespace(namespace.strip());
      return this;
    }

    /** Sets the schema, in its exact letter case. Default: {@code soloist}. */
    public Builder schema(String name) {
      this.schema = new Schema(name.strip(), schema.table());
      return this;
    }

    /**
     * Sets the lock table, whose name also starts those of the other objects. Default: {@code
     * locks}.
     */
    public Builder table(String name) {
      this.schema = new Schema(schema.name(), name.strip());
      return this;
    }

    /** Sets whether missing tables and functions are created on first use. Default: true. */
    public Builder createSchema(boolean create) {
      this.createSchema = create;
      return this;
    }

    /** Limits the wait for a connection, and the wait for an answer. Default: 5 s. */
    public Builder timeout(Duration timeout) {
      this.timeout = Settings.positive("timeout", timeout);
      return this;
    }

    /**
     * Limits how many connections the store uses at once, the one that it keeps included. Default:
     * 7.
     */
    public Builder maxConnections(int max) {
      this.maxConnections = PostgresUrl.atLeastOne("maxConnections", max);
      return this;
    }

    /** Makes the store, without connecting. */
    public PostgresLockStore build() {
      if (dataSource instanceof HikariDataSource pool && pool.getMaximumPoolSize() == 1) {
        throw new IllegalArgumentException(
            "The store keeps one connection, which is all that this pool has."
                + " Raise its maximumPoolSize, or open the store from a URL");
      }
      // Not the data source's own description, which may hold a password.
      Config config =
          new Config("the application's DataSource", namespace, schema, createSchema, timeout);
      Connections connections = new Connections(config, dataSource, dataSource, maxConnections);
      return new PostgresLockStore(config, connections, Threads.scheduler("keeper"), () -> {});
    }
  }
}
