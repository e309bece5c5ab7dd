package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Renewal;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The store has a single connection, and another transaction blocks a step on it. */
@Execution(ExecutionMode.CONCURRENT)
class BlockedStepTest extends StoreTestBase {
  private static final String ROW_OF_STUCK =
      "select name from $S.locks where name = 'stuck' for update";

  private static List<Renewal> renewalOf(String name, String holderId) {
    // With a minimum hold, an advisory holder's renewal writes too.
    return List.of(new Renewal(name, holderId, PATIENCE, PATIENCE));
  }

  @Test
  void aLeaseIsRenewedWhileThePoolIsDrainedAndAJobsClaimIsBlocked() throws Exception {
    HikariDataSource pool = poolAt(SERVER.url(), 2);
    Locker locker = lockerOver(storeOn(pool, 7));
    closeLater(pool.getConnection());
    Lease lease = locker.acquire("report", LockOptions.defaults().withLease(Duration.ofSeconds(6)));
    Connection blocker = uncommitted("lock table $S.locks_runs");

    Future<Boolean> ran = blocked(() -> locker.jobs().run("job", Firing.at(TICK), run -> {}).ran());
    eventually().until(() -> sql("select now() > acquired_at + '7 s' from $S.locks").equals("t"));

    assertThat(lease.isHeld()).isTrue();
    blocker.commit();
    assertThat(ran.get()).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void renewalsAndReleasesPassABlockedAcquire(Setup setup) throws Exception {
    LockStore store = storeAt(SERVER.url(), setup);
    store.acquire(request("report", "a", false));
    Connection blocker =
        uncommitted("select pg_advisory_xact_lock(~$S.locks_v1_key('default', 'stuck'))");

    Future<AcquireResult> stuck = blocked(() -> store.acquire(request("stuck", "b", false)));

    assertRenewsAndReleases(store);
    blocker.commit();
    assertThat(stuck.get()).isInstanceOf(AcquireResult.Granted.class);
  }

  @ParameterizedTest
  @EnumSource
  void renewalsAndReleasesPassABlockedReleaseOrEviction(Setup setup) throws Exception {
    LockStore store = storeAt(SERVER.url(), setup);
    LockStore other = store(Kind.LEASES);
    List<Callable<Boolean>> steps =
        List.of(() -> store.release(release("stuck", "b")), () -> store.evict("stuck") == 1);
    for (Callable<Boolean> step : steps) {
      store.acquire(request("report", "a", false));
      other.acquire(request("stuck", "b", false));
      Connection blocker = uncommitted(ROW_OF_STUCK);

      Future<Boolean> stuck = blocked(step);

      assertRenewsAndReleases(store);
      blocker.commit();
      assertThat(stuck.get()).isTrue();
    }
  }

  /** The locker renews on one thread, so a renewal that waited would hold up all the others. */
  @ParameterizedTest
  @EnumSource
  void aBlockedRenewalGivesUpLongBeforeTheTimeout(Setup setup) throws Exception {
    LockStore store = storeAt(SERVER.url(), setup);
    store.acquire(request("stuck", "b", false));
    uncommitted("set local idle_in_transaction_session_timeout = '15s';" + ROW_OF_STUCK);

    assertRefused(() -> store.renew(renewalOf("stuck", "b")), "Another transaction blocks");
  }

  @ParameterizedTest
  @EnumSource
  void aStepThatStaysBlockedIsRefused(Kind kind) throws Exception {
    locker(kind).acquire("report").close();
    Locker locker = locker(kind, "timeout=4s");
    uncommitted("lock table $S.locks_runs");

    assertRefused(
        () -> locker.jobs().run("job", Firing.at(TICK), run -> {}), "Another transaction blocks");
  }

  @ParameterizedTest
  @EnumSource
  void renewalsAndThenReleasesGoAheadOfWaitingAcquires(Setup setup) throws Exception {
    LockStore store = storeAt(SERVER.url(), setup);
    store.acquire(request("renewed", "a", false));
    store.acquire(request("released", "b", false));
    sql(
        """
        create table $S.writes (n serial, name text);
        create function $S.note() returns trigger language plpgsql set lock_timeout = 0 as $$
          begin insert into $S.writes (name) values (coalesce(new.name, old.name)); return null; end $$;
        create trigger note after insert or update or delete on $S.locks
          for each row execute function $S.note()
        """);
    Connection gate = uncommitted("lock table $S.writes");
    List<Future<?>> steps = new ArrayList<>();
    steps.add(blocked(() -> store.acquire(request("first", "c", false))));

    steps.add(queued(() -> store.acquire(request("second", "d", false))));
    steps.add(queued(() -> store.renew(renewalOf("renewed", "a"))));
    steps.add(queued(() -> store.acquire(request("third", "e", false))));
    steps.add(queued(() -> store.release(release("released", "b"))));
    gate.commit();
    for (Future<?> step : steps) {
      step.get();
    }

    assertThat(sql("select string_agg(name, ' ' order by n) from $S.writes"))
        .isEqualTo("first renewed released second third");
  }

  private static void assertRenewsAndReleases(LockStore store) {
    assertThat(store.renew(renewalOf("report", "a")).validFor()).containsKey("a");
    assertThat(store.release(release("report", "a"))).isTrue();
  }

  private static Future<?> queued(Callable<?> step) {
    FutureTask<?> result = new FutureTask<>(step);
    Thread thread = new Thread(result);
    thread.start();
    eventually().until(() -> thread.getState() == Thread.State.TIMED_WAITING);
    return result;
  }
}
