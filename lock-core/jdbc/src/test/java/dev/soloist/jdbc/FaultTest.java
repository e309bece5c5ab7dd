package dev.soloist.jdbc;

import static dev.soloist.jdbc.Product.sql;
import static dev.soloist.jdbc.Product.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.servers.H2Server;
import dev.soloist.servers.MySqlServer;
import dev.soloist.servers.TcpProxy;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.RecordStore.Write;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Restarts, switchovers and lost replies. */
class FaultTest extends StoreTestBase {

  @Test
  void anH2ServerIsUsedAgainAfterACrashThoughCallsNeverPause() {
    H2Server server = closeLater(H2Server.launch());
    RecordStore records = records(server.url());
    records.write(new Write("key", "text", null));

    // HikariCP checks only a connection that has been idle for half a second.
    Future<?> restart =
        threads.submit(
            () -> {
              server.kill();
              server.start();
            });
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(20))
        .ignoreException(LockStoreException.class)
        .until(() -> records.read("key").entry().value().equals("text") && restart.isDone());
  }

  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  void leasesAndClaimsOutliveACrashAndTheFirstCallAfterItWorks(Product product) {
    MySqlServer server = closeLater(product.launch());
    Locker idle = locker(with(server.url(), "timeout=5s"));
    Locker busy = locker(with(server.url(), "timeout=5s"));
    Firing firing = Firing.at(Instant.now().minusSeconds(1));
    assertThat(idle.jobs().run("job", firing, lease -> {}).ran()).isTrue();
    Lease held = idle.acquire("name", LockOptions.defaults().withLease(Duration.ofMinutes(10)));
    busy.admin().ping();

    server.kill();
    assertRefused(() -> idle.admin().ping());
    assertRefused(() -> busy.admin().ping());
    assertRefused(() -> busy.tryAcquire("other"), "that the server is up");
    server.start();

    assertThat(busy.tryAcquire("name")).isEmpty();
    assertThat(busy.jobs().run("job", firing, lease -> {}).ran()).isFalse();
    held.extend(Duration.ofMinutes(20));
    held.close();
    assertThat(busy.tryAcquire("name").orElseThrow().token()).isGreaterThan(held.token());
  }

  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  void aWriteWhoseReplyIsLostIsInDoubtAndIsNotSentAgain(Product product) {
    TcpProxy proxy = closeLater(TcpProxy.to(product.server()));
    RecordStore records = records(proxy.reroute(product.newDatabase()));
    records.read("key");
    proxy.dropNextReplyTo("insert into");
    assertThat(
            catchThrowableOfType(
                    LockStoreException.class, () -> records.write(new Write("key", "text", null)))
                .isInDoubt())
        .isTrue();
    assertThat(proxy.droppedReplies()).isPositive();
    assertThat(records.read("key").entry().value()).isEqualTo("text");
  }

  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  void aSilentServerFailsCallsInTimeAndIsUsedAgain(Product product) {
    TcpProxy proxy = closeLater(TcpProxy.to(product.server()));
    RecordStore records = records(with(proxy.reroute(product.newDatabase()), "timeout=500ms"));
    await().atMost(PATIENCE).ignoreExceptions().until(() -> records.read("key") != null);
    proxy.silent();
    assertRefused(() -> records.read("key"));
    assertRefused(() -> records.scan("", null, 10));
    proxy.heal();
    await().atMost(PATIENCE).ignoreExceptions().until(() -> records.read("key") != null);
  }

  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  void aConnectionThatTheServerEndedWhileIdleCostsNoCall(Product product) {
    String url = product.newDatabase();
    RecordStore records = records(with(url, "sessionVariables=wait_timeout=1"));
    String others =
        "select count(*) from information_schema.processlist where db = database() and id <> connection_id()";
    records.read("key");
    await().atMost(PATIENCE).until(() -> sql(url, others).equals("0"));
    assertThat(records.write(new Write("key", "text", null))).isPresent();
  }

  /** The old primary stays up, and the user may write despite read_only, as administrators may. */
  @ParameterizedTest
  @CsvSource({"MYSQL, false", "MYSQL, true", "MARIADB, false", "MARIADB, true"})
  void afterASwitchoverTheStoreConnectsAnew(Product product, boolean applicationsPool) {
    String admin = product.newDatabase();
    TcpProxy proxy = closeLater(TcpProxy.to(product.server()));
    HikariDataSource pool = closeLater(new HikariDataSource());
    pool.setJdbcUrl(proxy.reroute(admin));
    pool.setMaximumPoolSize(1);
    RecordStore records =
        applicationsPool
            ? closeLater(JdbcLockStore.of(pool, "default", PATIENCE, null)).records().orElseThrow()
            : records(proxy.reroute(admin));
    records.read("key");
    int connections = proxy.acceptedConnections();
    sql(admin, "set global read_only = 1");
    try {
      assertRefused(() -> records.read("key"), "read-only", "Connect to the primary");
    } finally {
      sql(admin, "set global read_only = 0");
    }
    assertThat(records.write(new Write("key", "text", null))).isPresent();
    assertThat(proxy.acceptedConnections()).isGreaterThan(connections);
  }

  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  void severalHostsAreLeftToTheDriver(Product product) {
    TcpProxy down = closeLater(TcpProxy.to(product.server()));
    down.cut();
    String url = product.newDatabase().replace("//", "//" + down.host() + ":" + down.port() + ",");
    assertThat(locker(with(url, "failOverReadOnly=false")).tryAcquire("name")).isPresent();
  }

  @ParameterizedTest
  @EnumSource(names = {"MYSQL", "MARIADB"})
  void aReadOnlyServerRefusesAndIsUsedOnceItIsPromoted(Product product) {
    String admin = product.server().url();
    String name = Product.uniqueName();
    sql(admin, "create user " + name + "@'127.0.0.1' identified by 'secret'");
    sql(admin, "grant all on soloist.* to " + name + "@'127.0.0.1'");
    RecordStore records =
        records(with(product.server().url("soloist", name, "secret"), "namespace=" + name));
    records.read("key");
    sql(admin, "set global read_only = 1");
    try {
      assertRefused(() -> records.write(new Write("key", "text", null)), "Connect to the primary");
      assertRefused(() -> records.read("key"), "Connect to the primary");
    } finally {
      sql(admin, "set global read_only = 0");
    }
    assertThat(records.write(new Write("key", "text", null))).isPresent();
  }
}
