package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.zaxxer.hikari.HikariDataSource;
import dev.soloist.Finding;
import dev.soloist.JobGuard;
import dev.soloist.JobOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.jobs.CatchUp;
import dev.soloist.jobs.Schedule;
import dev.soloist.jobs.ScheduledJob;
import dev.soloist.servers.PgBouncer;
import dev.soloist.servers.PostgresServer;
import dev.soloist.servers.TcpProxy;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Entry;
import dev.soloist.spi.RecordStore.Write;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Execution(ExecutionMode.CONCURRENT)
class RecordsTest extends StoreTestBase {
  private static final Write CREATE = new Write("key", "text", null);

  private RecordStore recordsAt(String url, Setup setup) {
    return storeAt(url, setup).records().orElseThrow();
  }

  @ParameterizedTest
  @EnumSource
  void whereTheTableMayNotBeCreatedLocksWorkAndRecordsNameTheStep(Setup setup) {
    LockStore store = storeAt(plainRole(Kind.LEASES), setup);
    sql(new Schema(schema, "locks").sql("schema.sql") + grantsTo(schema));
    RecordStore records = store.records().orElseThrow();

    assertRefused(
        () -> records.write(CREATE), schema + ".locks_records", "permission denied", "records.sql");
    assertRefused(() -> records.read("key"), "records.sql");
    assertThat(store.acquire(request("report", "a", false)))
        .isInstanceOf(AcquireResult.Granted.class);
    assertThat(store.diagnose()).noneMatch(f -> f.severity() == Finding.Severity.ERROR);

    sql(PostgresLockStore.schemaSql(schema, "locks"));
    assertRefused(() -> records.write(CREATE), "permission denied", "Grant the role");
    sql(grantsTo(schema));
    assertThat(records.write(CREATE)).isPresent();
  }

  @Test
  void whereTheTableMayNotBeCreatedJobsRunAndOnlyCatchUpIsRefused() throws Exception {
    LockStore store = storeAt(plainRole(Kind.LEASES), Setup.LEASES_FROM_URL);
    sql(new Schema(schema, "locks").sql("schema.sql") + grantsTo(schema));
    JobGuard jobs = closeLater(Locker.builder(store).build()).jobs();
    Schedule often = Schedule.fixedRate(Duration.ofMillis(100));
    CountDownLatch runs = new CountDownLatch(3);

    jobs.schedule(
        ScheduledJob.of("report", often), ForkJoinPool.commonPool(), lease -> runs.countDown());

    runs.await();
    JobOptions all = JobOptions.defaults().withCatchUp(CatchUp.ALL);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> jobs.register(ScheduledJob.of("billing", often, all), firing -> {}))
        .withMessageContainingAll("billing", "catchUp", "records.sql");
  }

  @Test
  void locksAloneDoNotCreateTheTableNorDoesAStoreThatMayNot() {
    locker(Kind.LEASES).acquire("report").close();
    RecordStore records = store(Kind.LEASES, "createSchema=false").records().orElseThrow();

    assertRefused(() -> records.scan("", null, 10), "createSchema is off", "records.sql");
  }

  @Test
  void theShippedFileRunsAsItIsAndTwiceAndItsRowsAreRead() {
    SERVER.createDatabase(schema);
    String version = "0a2d9c1e-7b3f-4c55-9e60-5d1f8a7b2c34";
    SERVER.psql(schema, Schema.resource("records.sql"));
    SERVER.psql(
        schema,
        "insert into soloist.locks_records values ('default', 'key', 'text', '" + version + "')");
    SERVER.psql(schema, Schema.resource("records.sql"));

    LockStore store = closeLater(PostgresLockStore.of(poolAt(SERVER.url(schema), 2)));

    assertThat(store.records().orElseThrow().read("key").entry())
        .isEqualTo(new Entry("key", "text", version));
    assertThat(SERVER.psql(schema, "select obj_description('soloist.locks_records'::regclass)"))
        .isEqualTo("Soloist records format 1");
  }

  @Test
  void replicasThatStartTogetherCreateTheTablesAndOneWins() throws Exception {
    List<Boolean> won =
        together(
            8,
            i -> {
              LockStore store = store(i % 2 == 0 ? Kind.LEASES : Kind.ADVISORY);
              store.ping();
              return i < 6
                  ? () -> store.records().orElseThrow().write(CREATE).isPresent()
                  : () -> store.inspect("report").paused();
            });
    assertThat(won).containsOnlyOnce(true);
  }

  @ParameterizedTest
  @EnumSource
  void aChangeWhoseReplyIsLostIsInDoubtAndNoConflict(Setup setup) {
    TcpProxy proxy = closeLater(TcpProxy.to(SERVER));
    RecordStore records = recordsAt(proxy.url(), setup);
    records.read("key");

    proxy.dropNextReplyTo("insert into");
    assertThat(catchThrowableOfType(LockStoreException.class, () -> records.write(CREATE)))
        .matches(LockStoreException::isInDoubt);
    String version = records.read("key").entry().version();

    proxy.dropNextReplyTo("delete from");
    assertThat(catchThrowableOfType(LockStoreException.class, () -> records.delete("key", version)))
        .matches(LockStoreException::isInDoubt);
    assertThat(records.read("key").entry()).isNull();
  }

  @Test
  void writesRaceWithoutFailingOnASerializablePoolBehindPgBouncer() throws Exception {
    PgBouncer bouncer = closeLater(PgBouncer.launch(SERVER, PgBouncer.Mode.TRANSACTION, Map.of()));
    plainRole(Kind.LEASES);
    sql("create schema $S authorization $S");
    sql("alter role $S set default_transaction_isolation = serializable");
    HikariDataSource pool =
        poolAt(bouncer.url(PostgresServer.DATABASE, schema, PostgresServer.PASSWORD), 4);
    pool.setAutoCommit(false);
    RecordStore records = storeOn(pool, 4).records().orElseThrow();
    records.write(CREATE);

    for (int round = 0; round < 10; round++) {
      Write write = new Write("key", "next", records.read("key").entry().version());
      assertThat(together(4, i -> () -> records.write(write).isPresent())).containsOnlyOnce(true);
    }
  }

  @Test
  void aStandbyIsNotReadUntilItIsPromoted() {
    PostgresServer primary = closeLater(PostgresServer.launch());
    recordsAt(primary.url(), Setup.LEASES_FROM_URL).write(CREATE);
    PostgresServer standby = closeLater(PostgresServer.builder().standbyOf(primary.url()).launch());
    RecordStore records = recordsAt(standby.url(), Setup.LEASES_FROM_URL);

    assertRefused(() -> records.read("key"), "Connect to the primary");
    standby.promote();

    assertThat(records.read("key").entry().value()).isEqualTo("text");
  }
}
