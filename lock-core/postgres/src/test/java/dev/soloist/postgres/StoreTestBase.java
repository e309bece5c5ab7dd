package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.soloist.Finding;
import dev.soloist.LockMode;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.Owner;
import dev.soloist.servers.PostgresServer;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Release;
import dev.soloist.spi.StoreUrl;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;

/** Gives each test a schema of its own, and closes what the test opened. */
abstract class StoreTestBase {
  static final PostgresServer SERVER = Shared.SERVER;

  /** The limit for what must happen. A busy machine stays well within it. */
  static final Duration PATIENCE = Duration.ofSeconds(60);

  static final LockOptions WAIT = LockOptions.defaults().withWait(PATIENCE);
  static final Instant TICK = Instant.parse("2024-05-01T00:00:00Z");

  /** Also the name of the test's role, and the application name of its connections. */
  final String schema = "t" + UUID.randomUUID().toString().substring(24);

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();

  synchronized <T extends AutoCloseable> T closeLater(T resource) {
    opened.push(resource);
    return resource;
  }

  @AfterEach
  void closeAll() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
  }

  /** Adds the test's schema, the given parameters, and a patient timeout unless they set one. */
  String url(String base, String... parameters) {
    String given = Stream.of(parameters).map(p -> "&" + p).collect(Collectors.joining());
    return "%s%sschema=%s&application_name=%s%s%s"
        .formatted(
            base,
            base.contains("?") ? "&" : "?",
            schema,
            schema,
            given,
            given.contains("&timeout=") ? "" : "&timeout=30s");
  }

  Locker locker(Kind kind, String... parameters) {
    return lockerAt(kind.url(SERVER.url()), parameters);
  }

  Locker lockerAt(String base, String... parameters) {
    return closeLater(Locker.builder(url(base, parameters)).drainTimeout(Duration.ZERO).build());
  }

  LockStore store(Kind kind, String... parameters) {
    return closeLater(LockStore.open(StoreUrl.parse(url(kind.url(SERVER.url()), parameters))));
  }

  /** Opens a store that has one connection for its steps, as if the pool were drained. */
  LockStore storeAt(String base, Setup setup) {
    return closeLater(
        switch (setup) {
          case LEASES_FROM_URL -> LockStore.open(StoreUrl.parse(url(base, "maxConnections=1")));
          case ADVISORY_FROM_URL ->
              LockStore.open(StoreUrl.parse(url(Kind.ADVISORY.url(base), "sessions=1")));
          case LEASES_ON_DATA_SOURCE -> storeOn(poolAt(base, 4), 1);
        });
  }

  LockStore storeOn(DataSource source, int maxConnections) {
    return closeLater(
        PostgresLockStore.builder(source)
            .schema(schema)
            .timeout(PATIENCE)
            .maxConnections(maxConnections)
            .build());
  }

  Locker lockerOver(LockStore store) {
    return closeLater(Locker.builder(store).drainTimeout(Duration.ZERO).build());
  }

  HikariDataSource poolAt(String base, int size) {
    HikariDataSource pool = closeLater(new HikariDataSource());
    pool.setDataSource(new PostgresUrl(StoreUrl.parse(url(base))).source());
    pool.setMaximumPoolSize(size);
    pool.setConnectionTimeout(PATIENCE.toMillis());
    return pool;
  }

  /** Runs SQL in a transaction that stays open, with the test's schema for each {@code $S}. */
  Connection uncommitted(String sql) throws SQLException {
    Connection connection = closeLater(DriverManager.getConnection(SERVER.jdbcUrl()));
    connection.setAutoCommit(false);
    Shared.sql(connection, sql.replace("$S", schema));
    return connection;
  }

  /** Runs SQL as the superuser, with the test's schema for each {@code $S}. */
  String sql(String sql) {
    return Shared.sql(sql.replace("$S", schema));
  }

  /** Creates a role without privileges, and returns its URL. */
  String plainRole(Kind kind) {
    sql("create role $S login password '" + PostgresServer.PASSWORD + "'");
    return kind.url(SERVER.url(PostgresServer.DATABASE, schema, PostgresServer.PASSWORD));
  }

  /** Returns the grants that the manual lists for a role that does not own the schema. */
  String grantsTo(String role) {
    return """
        grant usage on schema $S to $R;
        grant select, insert, update, delete on all tables in schema $S to $R;
        grant update on all sequences in schema $S to $R
        """
        .replace("$S", schema)
        .replace("$R", role);
  }

  /** Runs the tasks at once, each on a thread of its own, and fails if one does. */
  <T> List<T> together(int count, IntFunction<Callable<T>> task) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(count);
    try {
      CyclicBarrier start = new CyclicBarrier(count);
      List<Callable<T>> tasks = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        Callable<T> one = task.apply(i);
        tasks.add(
            () -> {
              start.await();
              return one.call();
            });
      }
      List<T> results = new ArrayList<>();
      for (Future<T> result : threads.invokeAll(tasks)) {
        results.add(result.get());
      }
      return results;
    } finally {
      threads.shutdownNow();
    }
  }

  /** Starts the task, and returns once it waits for another transaction. */
  <T> Future<T> blocked(Callable<T> task) {
    FutureTask<T> result = new FutureTask<>(task);
    new Thread(result).start();
    eventually()
        .until(
            () ->
                sql("select count(*) from pg_stat_activity where application_name like '$S%' and wait_event_type = 'Lock'")
                    .equals("1"));
    return result;
  }

  static ConditionFactory eventually() {
    return await().atMost(PATIENCE).pollInterval(Duration.ofMillis(50)).pollInSameThread();
  }

  static AcquireRequest request(String name, String holderId, boolean waiting) {
    Owner owner = new Owner("host", 1, null, null);
    return new AcquireRequest(
        name,
        holderId,
        LockMode.EXCLUSIVE,
        owner,
        Duration.ofMinutes(5),
        Duration.ZERO,
        waiting,
        null);
  }

  static Release release(String name, String holderId) {
    return new Release(name, holderId, Duration.ZERO, null, null);
  }

  /** Asserts a one-line refusal with these words, and no password anywhere in its causes. */
  static void assertRefused(ThrowingCallable call, String... words) {
    LockStoreException refusal = catchThrowableOfType(LockStoreException.class, call);
    assertThat(refusal).hasMessageContainingAll(words).hasMessageNotContaining("\n");
    assertThat(refusal.isInDoubt()).as("in doubt").isFalse();
    assertNoSecret(refusal);
  }

  static void assertNoSecret(Throwable failure) {
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    assertThat(trace.toString()).doesNotContain("s3cret");
  }

  static Finding finding(Locker locker, String check) {
    List<Finding> findings = locker.admin().diagnose();
    return findings.stream()
        .filter(f -> f.check().equals(check))
        .findAny()
        .orElseThrow(() -> new AssertionError("No " + check + " in " + findings));
  }
}
