package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Finding;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.LockStatus;
import dev.soloist.Locker;
import dev.soloist.servers.PostgresServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class AdvisoryTest extends StoreTestBase {
  private static final String HOLDERS_OF_REPORT =
      """
      from pg_locks l join pg_stat_activity a using (pid)
      where locktype = 'advisory' and objsubid = 1
        and (classid::bigint << 32 | objid::bigint) = $S.locks_v1_key('default', 'report')
      """;

  @Test
  void theHolderShowsInPgLocksAndItsApplicationName() {
    Locker locker = closeLater(Locker.builder(url(SERVER.advisoryUrl())).nodeName("web-1").build());
    String shown = "select l.mode || ' ' || application_name " + HOLDERS_OF_REPORT;

    Lease exclusive = locker.acquire("report");
    assertThat(sql(shown)).startsWith("ExclusiveLock " + schema + " web-1 (");
    assertThat(sql("select pid " + HOLDERS_OF_REPORT))
        .isEqualTo(sql("select backend_pid from $S.locks"));
    exclusive.close();

    Lease reader = locker.acquire("report", LockOptions.defaults().shared());
    locker.acquire("report", LockOptions.defaults().shared()).close();
    assertThat(sql(shown)).startsWith("ShareLock");
    reader.close();
    assertThat(sql(shown)).isEmpty();
  }

  @Test
  void whenItsSessionIsEndedTheHolderIsToldWithoutWaitingForARenewal() {
    Locker locker = locker(Kind.ADVISORY, "sessionTimeout=1h");
    Lease lease = locker.acquire("report", LockOptions.defaults().withLease(Duration.ofHours(1)));

    sql("select pg_terminate_backend(backend_pid) from $S.locks");

    eventually().until(lease::isLost);
    assertThat(locker.acquire("report", WAIT).token()).isGreaterThan(lease.token());
  }

  @Test
  void aQuietHolderOutlivesTheSessionTimeout() {
    Lease lease = locker(Kind.ADVISORY, "sessionTimeout=6s").acquire("report");
    eventually()
        .until(
            () -> sql("select clock_timestamp() > acquired_at + '8 s' from $S.locks").equals("t"));
    assertThat(lease.isHeld()).isTrue();
    assertThat(locker(Kind.ADVISORY).tryAcquire("report")).isEmpty();
  }

  @Test
  void aForcedReleaseEndsTheSessionAndItsOtherLocks() {
    Locker locker = locker(Kind.ADVISORY, "sessions=1");
    List<Lease> leases = List.of(locker.acquire("report"), locker.acquire("other"));

    assertThat(locker(Kind.LEASES).admin().forceRelease("report")).isOne();

    eventually().until(() -> leases.stream().allMatch(Lease::isLost));
  }

  @Test
  void aForcedReleaseByARoleThatMayNotEndTheSessionIsRefused() {
    Lease lease = locker(Kind.ADVISORY).acquire("report");
    Locker operator = lockerAt(plainRole(Kind.ADVISORY));
    sql("grant usage on schema $S to $S; grant all on all tables in schema $S to $S");

    assertRefused(
        () -> operator.admin().forceRelease("report"), "may not end", "pg_signal_backend");

    lease.extend(PATIENCE);
    assertThat(operator.admin().inspect("report").holders()).hasSize(1);
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void interruptingAVirtualThreadInAStepLeavesTheSessionsOtherLocksAlone() throws Exception {
    Locker locker = locker(Kind.ADVISORY, "sessions=1");
    Lease other = locker.acquire("other");
    Connection blocker = closeLater(DriverManager.getConnection(SERVER.jdbcUrl()));
    Shared.sql(blocker, "begin; lock table " + schema + ".locks");
    Runnable step = () -> locker.tryAcquire("report").ifPresent(Lease::close);
    Thread virtual =
        (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, step);
    eventually()
        .until(
            () ->
                sql("select count(*) from pg_locks where relation = '$S.locks'::regclass and not granted")
                    .equals("1"));

    virtual.interrupt();
    Shared.sql(blocker, "commit");
    virtual.join();

    other.extend(PATIENCE);
    assertThat(locker.admin().locks()).extracting(LockStatus::name).containsExactly("other");
  }

  @Test
  void aKeyThatAStrangerHasLockedIsBusy() throws SQLException {
    Locker locker = locker(Kind.ADVISORY);
    locker.acquire("report").close();
    try (Connection stranger = DriverManager.getConnection(SERVER.jdbcUrl())) {
      Shared.sql(
          stranger, "select pg_advisory_lock(" + schema + ".locks_v1_key('default', 'report'))");
      assertThat(locker.tryAcquire("report")).isEmpty();
    }
    assertThat(locker.tryAcquire("report", WAIT)).isPresent();
  }

  @Test
  void halfOfTheServersLockTableIsLeftToTheApplication() {
    PostgresServer small =
        closeLater(
            PostgresServer.builder()
                .setting("max_connections", "10")
                .setting("max_locks_per_transaction", "20")
                .launch());
    Locker locker = lockerAt(small.advisoryUrl());
    List<Lease> leases =
        IntStream.range(0, 100).mapToObj(i -> locker.acquire("lock-" + i)).toList();

    assertRefused(
        () -> locker.tryAcquire("more"), "100 advisory locks", "max_locks_per_transaction");
    assertThat(finding(locker, "lock table").severity()).isEqualTo(Finding.Severity.WARNING);

    leases.get(0).close();
    assertThat(locker.tryAcquire("more")).isPresent();
  }
}
