package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Holder;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RenewResult;
import dev.soloist.spi.Renewal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Renewals take no turn on a name, so these tests hold one's transaction open across a step. */
@Execution(ExecutionMode.CONCURRENT)
class RenewalRaceTest extends StoreTestBase {
  private final LockStore store = store(Kind.LEASES);

  private Connection uncommittedRenewalOfA() throws SQLException {
    Connection renewal = closeLater(DriverManager.getConnection(SERVER.jdbcUrl()));
    renewal.setAutoCommit(false);
    Shared.sql(
        renewal,
        "update " + schema + ".locks set expires_at = now() + '1 hour' where holder_id = 'a'");
    return renewal;
  }

  private Future<AcquireResult> blockedRequestOf(String holderId) {
    return blocked(() -> store.acquire(request("report", holderId, false)));
  }

  @Test
  void aRepeatedRequestWhoseGrantExpiresDuringTheStepIsNotRefusedByItself() throws Exception {
    var first = (AcquireResult.Granted) store.acquire(request("report", "a", false));
    Connection expiry = uncommittedRenewalOfA();
    Shared.sql(expiry, "update " + schema + ".locks set expires_at = now()");

    Future<AcquireResult> repeated = blockedRequestOf("a");
    expiry.commit();

    assertThat(repeated.get())
        .isInstanceOfSatisfying(
            AcquireResult.Granted.class,
            second -> assertThat(second.token()).isGreaterThan(first.token()));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRequestThatFindsAHolderExpiredWaitsForItsRenewalInFlight(boolean commits) throws Exception {
    store.acquire(request("report", "a", false));
    sql("update $S.locks set expires_at = now()");
    Connection renewal = uncommittedRenewalOfA();

    Future<AcquireResult> rival = blockedRequestOf("b");
    Shared.sql(renewal, commits ? "commit" : "rollback");

    assertThat(rival.get())
        .isInstanceOf(commits ? AcquireResult.Busy.class : AcquireResult.Granted.class);
    assertThat(store.inspect("report").holders())
        .extracting(Holder::id)
        .containsExactly(commits ? "a" : "b");
  }

  @Test
  void aLockedRowIsLeftUnansweredAndDoesNotHoldUpItsBatch() throws SQLException {
    store.acquire(request("first", "a", false));
    store.acquire(request("second", "b", false));
    uncommittedRenewalOfA();

    RenewResult result =
        store.renew(
            List.of(
                new Renewal("first", "a", PATIENCE, Duration.ZERO),
                new Renewal("second", "b", PATIENCE, Duration.ZERO)));

    assertThat(result).isEqualTo(new RenewResult(Map.of("b", PATIENCE), Set.of()));
  }
}
