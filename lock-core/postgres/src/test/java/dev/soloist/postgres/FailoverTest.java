package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Lease;
import dev.soloist.Locker;
import dev.soloist.servers.PostgresServer;
import dev.soloist.servers.TcpProxy;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FailoverTest extends StoreTestBase {
  /** The clocks are set by hand, so that the failover takes 100 ms however slow the machine is. */
  @Test
  void tokensRiseAfterAQuickFailoverToAStandbyThatMissedTheLastGrants() {
    PostgresServer primary = closeLater(PostgresServer.builder().settableClock().launch());
    TcpProxy replication = closeLater(TcpProxy.to(primary));
    PostgresServer standby =
        closeLater(PostgresServer.builder().settableClock().standbyOf(replication.url()).launch());
    String both =
        primary.url().replace(primary.address(), primary.address() + "," + standby.address());
    primary.psql("create role app login password '" + PostgresServer.PASSWORD + "'");
    Instant start = Instant.now();
    primary.stopClockAt(start);
    Map<Setup, Locker> lockers = new EnumMap<>(Setup.class);
    for (Setup setup : Setup.values()) {
      // A database each, or the first grant after the failover would mend the sequence for all.
      primary.createDatabase(setup.name());
      primary.psql(setup.name(), PostgresLockStore.schemaSql(schema, "locks"));
      primary.psql(setup.name(), grantsTo("app"));
      String url =
          both.replace("//postgres:", "//app:").replaceFirst("/postgres$", "/" + setup.name());
      lockers.put(setup, lockerOver(storeAt(url, setup)));
      lockers.get(setup).acquire("report").close();
    }
    String written = primary.psql("select pg_current_wal_flush_lsn()");
    eventually()
        .until(
            () -> standby.psql("select pg_last_wal_replay_lsn() >= '" + written + "'").equals("t"));

    replication.cut();
    primary.stopClockAt(start.plusMillis(200));
    Map<Setup, Long> last = new EnumMap<>(Setup.class);
    for (Setup setup : Setup.values()) {
      // Stands for a burst of grants on other names.
      primary.psql(
          setup.name(),
          "select max(" + schema + ".locks_v1_token(true)) from generate_series(1, 2000)");
      last.put(setup, lockers.get(setup).withLock("report", Lease::token));
    }
    primary.kill();
    standby.promote();
    standby.stopClockAt(start.plusMillis(300));

    assertThat(lockers)
        .allSatisfy(
            (setup, locker) -> {
              eventually().ignoreExceptions().until(() -> locker.admin().locks() != null);
              locker.admin().forceRelease("report");
              assertThat(locker.withLock("report", Lease::token)).isGreaterThan(last.get(setup));
            });
  }

  @Test
  void tokensStayDistinctWhileNewConnectionsAdvanceTheSequence() throws Exception {
    var tokens =
        together(
            4,
            thread ->
                () -> {
                  var own = new ArrayList<Long>();
                  for (int connection = 0; connection < 5; connection++) {
                    try (Locker locker = locker(thread % 2 == 0 ? Kind.LEASES : Kind.ADVISORY)) {
                      for (int i = 0; i < 20; i++) {
                        own.add(locker.withLock("name-" + i % 2, WAIT, Lease::token));
                      }
                    }
                  }
                  return own;
                });

    assertThat(tokens).allSatisfy(own -> assertThat(own).isSorted());
    assertThat(tokens.stream().flatMap(List::stream)).doesNotHaveDuplicates();
  }
}
