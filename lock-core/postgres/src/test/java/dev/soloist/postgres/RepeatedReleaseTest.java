package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.LockMode;
import dev.soloist.LockStoreException;
import dev.soloist.Outcome;
import dev.soloist.Owner;
import dev.soloist.internal.testkit.RecordingStep;
import dev.soloist.servers.PostgresServer;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.Claim;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Release;
import dev.soloist.spi.StoreUrl;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The first try of a release may have become visible without reaching the standby. */
@Execution(ExecutionMode.CONCURRENT)
class RepeatedReleaseTest {
  private static final Duration LONG = Duration.ofMinutes(10);
  private static final String WAITING =
      "select count(*) from pg_stat_activity where wait_event = 'SyncRep'";
  private static final Path DUMP_OF_0_1_0 =
      Path.of("../../verification/release/src/test/resources/format-1/postgres.sql");

  /** Without an outcome, the release gives the claim back and leaves no row of its run. */
  @ParameterizedTest(name = "{0}, functions of 0.1.0: {1}, in a batch: {2}, outcome: {3}")
  @CsvSource({
    "LEASES, false, false, SUCCEEDED",
    "LEASES, true, false, SUCCEEDED",
    "ADVISORY, true, true, SUCCEEDED",
    "LEASES, false, true,"
  })
  void theEndOfARunIsNotConfirmedAgainWithoutTheSynchronousStandby(
      Kind kind, boolean oldFunctions, boolean batched, Outcome outcome)
      throws SQLException, IOException {
    try (PostgresServer server = PostgresServer.launch();
        LockStore store = LockStore.open(StoreUrl.parse(kind.url(server.url()) + "?timeout=5s"));
        Connection admin = DriverManager.getConnection(server.jdbcUrl());
        Statement sql = admin.createStatement()) {
      if (oldFunctions) {
        sql.execute(Files.readString(DUMP_OF_0_1_0));
      }
      Claim claim = new Claim("default", Instant.now(), Duration.ZERO, LONG, 1);
      Owner owner = new Owner("host", 1, null, null);
      store.acquire(
          new AcquireRequest(
              "job", "id", LockMode.EXCLUSIVE, owner, LONG, Duration.ZERO, false, claim));
      Release end = new Release("job", "id", Duration.ZERO, "default", outcome);
      assertThat(store.release(end)).isTrue();
      assertThat(store.release(end)).isFalse();

      sql.execute("alter system set synchronous_standby_names = 'absent'");
      sql.execute("select pg_reload_conf()");
      // The server takes a moment to apply the setting.
      Awaitility.await()
          .atMost(Duration.ofSeconds(60))
          .pollInSameThread()
          .untilAsserted(
              () ->
                  assertThatThrownBy(() -> repeat(store, end, batched))
                      .matches(e -> e instanceof LockStoreException known && known.isInDoubt()));
      try (ResultSet waiting = sql.executeQuery(WAITING)) {
        assertThat(waiting.next() && waiting.getInt(1) > 0).isTrue();
      }
    }
  }

  private static void repeat(LockStore store, Release end, boolean batched) {
    RecordingStep<Release, Boolean> step = new RecordingStep<>(end);
    if (batched) {
      store.batcher("job").orElseThrow().run(List.of(), List.of(step));
    }
    step.orElse(store::release);
  }
}
