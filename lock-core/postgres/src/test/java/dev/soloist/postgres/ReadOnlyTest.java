package dev.soloist.postgres;

import static dev.soloist.Finding.Severity.ERROR;
import static dev.soloist.Finding.Severity.OK;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.servers.PgBouncer;
import dev.soloist.servers.PostgresServer;
import dev.soloist.spi.LockStore;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A connection that is made during a switchover stays read-only after it. */
@Execution(ExecutionMode.CONCURRENT)
class ReadOnlyTest extends StoreTestBase {
  private final String url = plainRole(Kind.LEASES);

  ReadOnlyTest() {
    sql("create schema $S authorization $S");
  }

  private void beginSwitchover() {
    sql("alter role $S set default_transaction_read_only = on");
    sql(
        "select count(pg_terminate_backend(pid, 60000)) from pg_stat_activity where usename = '$S'");
  }

  private void endSwitchover() {
    sql("alter role $S reset default_transaction_read_only");
  }

  @ParameterizedTest
  @EnumSource
  void locksAreRefusedMeanwhileAndTheNextFiringRuns(Setup setup) {
    Locker locker = lockerOver(storeAt(url, setup));
    locker.acquire("report").close();

    beginSwitchover();
    eventually().untilAsserted(() -> assertRefused(locker.admin()::probe, "read-only"));
    assertThat(finding(locker, "server").severity()).isEqualTo(ERROR);
    endSwitchover();

    assertThat(locker.jobs().run("job", Firing.at(TICK), lease -> {}).ran()).isTrue();
    assertThat(finding(locker, "server").severity()).isEqualTo(OK);
    locker.admin().probe();
  }

  @ParameterizedTest
  @EnumSource
  void aStoreThatStartsMeanwhileCreatesItsSchemaAfterwards(Setup setup) {
    beginSwitchover();
    Locker locker = lockerOver(storeAt(url, setup));
    endSwitchover();

    assertThat(locker.tryAcquire("report")).isPresent();
  }

  @Test
  void aPoolFullOfReadOnlyConnectionsCostsNoStep() {
    LockStore holder = storeAt(url, Setup.LEASES_FROM_URL);
    holder.acquire(request("report", "a", false));
    beginSwitchover();
    HikariDataSource pool = poolAt(url, 6);
    Locker locker = lockerOver(storeOn(pool, 7));
    eventually().until(() -> pool.getHikariPoolMXBean().getIdleConnections() == 5);
    endSwitchover();

    assertThat(locker.admin().forceRelease("report")).isOne();
  }

  @Test
  void aReleaseOnANewConnectionStillTellsOfALostLease() {
    beginSwitchover();
    LockStore store = storeAt(url, Setup.LEASES_FROM_URL);
    store.ping();
    endSwitchover();

    assertThat(store.release(release("report", "gone"))).isFalse();
  }

  @ParameterizedTest
  @CsvSource({"LEASES, TRANSACTION", "ADVISORY, SESSION"})
  void aPoolersReadOnlyConnectionsAreReplacedToo(Kind kind, PgBouncer.Mode mode) {
    PgBouncer bouncer = closeLater(PgBouncer.launch(SERVER, mode, Map.of()));
    beginSwitchover();
    Locker locker =
        lockerAt(kind.url(bouncer.url(PostgresServer.DATABASE, schema, PostgresServer.PASSWORD)));
    endSwitchover();

    assertThat(locker.tryAcquire("report")).isPresent();
  }

  @ParameterizedTest
  @EnumSource
  void heldLocksOutlastAServerThatIsReadOnlyByAReload(Kind kind) {
    PostgresServer own = closeLater(PostgresServer.launch());
    String one = kind == Kind.ADVISORY ? "sessions=1" : "maxConnections=1";
    Locker locker = lockerAt(kind.url(own.url()), one);
    Lease lease = locker.acquire("report", LockOptions.defaults().withLease(Duration.ofHours(1)));

    reloadWithReadOnly(own, "on");
    assertRefused(() -> locker.tryAcquire("other"), "read-only");
    reloadWithReadOnly(own, "off");

    lease.extend(Duration.ofHours(2));
    assertThat(lease.isHeld()).isTrue();
  }

  private static void reloadWithReadOnly(PostgresServer server, String value) {
    server.psql("alter system set default_transaction_read_only = " + value);
    server.psql("select pg_reload_conf()");
    eventually().until(() -> server.psql("show default_transaction_read_only").equals(value));
  }
}
