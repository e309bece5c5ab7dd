package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.LockMode;
import dev.soloist.Locker;
import dev.soloist.Owner;
import dev.soloist.SkipReason;
import dev.soloist.servers.PostgresServer;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The server's clock is a day ahead for a moment. The stores' role does not own the schema. */
class ClockStepTest extends StoreTestBase {
  private static final PostgresServer OWN = PostgresServer.builder().settableClock().launch();

  private final String url = OWN.url(PostgresServer.DATABASE, schema, PostgresServer.PASSWORD);

  ClockStepTest() {
    OWN.createRole(schema, PostgresServer.PASSWORD);
    OWN.psql(PostgresLockStore.schemaSql(schema, "locks") + grantsTo(schema));
  }

  @AfterAll
  static void stopServer() {
    OWN.close();
  }

  private static <T> T aDayAhead(Supplier<T> work) {
    OWN.skewClock(Duration.ofDays(1));
    try {
      return work.get();
    } finally {
      OWN.skewClock(Duration.ZERO);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFixedDelayJobIsDueAgainAfterItsDelayAndTokensRise(Setup setup) {
    Locker locker = lockerOver(storeAt(url, setup));
    Firing firing = Firing.fixedDelay(Duration.ofMillis(300));
    List<Long> tokens = new CopyOnWriteArrayList<>();
    aDayAhead(() -> locker.jobs().run("job", firing, run -> tokens.add(run.token())));

    // A new backend, which compares the sequence with the clock.
    Locker other = lockerOver(storeAt(url, setup));
    eventually().until(() -> other.jobs().run("job", firing, run -> tokens.add(run.token())).ran());
    tokens.add(locker.withLock("report", Lease::token));

    assertThat(tokens).hasSize(3).isSorted().doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @EnumSource
  void aDeadHolderKeepsItsLockForOneLease(Setup setup) {
    AcquireRequest request =
        new AcquireRequest(
            "report",
            "dead",
            LockMode.EXCLUSIVE,
            new Owner("host", 1, null, null),
            Duration.ofMillis(500),
            Duration.ofMillis(500),
            false,
            null);
    LockStore store = storeAt(url, setup);
    var dead = (AcquireResult.Granted) aDayAhead(() -> store.acquire(request));
    store.close();

    Lease next = lockerOver(storeAt(url, setup)).acquire("report", WAIT);

    assertThat(next.token()).isGreaterThan(dead.token());
  }

  @ParameterizedTest
  @EnumSource
  void aLiveHolderKeepsItsLock(Setup setup) {
    LockStore store = storeAt(url, setup);
    aDayAhead(() -> store.acquire(request("report", "a", false)));

    assertThat(store.correctFutureTimes("report")).isTrue();
    assertThat(store.correctFutureTimes("report")).isFalse();

    assertThat(lockerOver(storeAt(url, setup)).tryAcquire("report")).isEmpty();
    assertThat(store.release(release("report", "a"))).isTrue();
  }

  @Test
  void aFiringThatRanStaysClaimed() {
    LockStore store = storeAt(url, Setup.LEASES_FROM_URL);
    Locker locker = lockerOver(store);
    aDayAhead(() -> locker.jobs().run("job", Firing.at(TICK), run -> {}));

    assertThat(store.correctFutureTimes("job")).isTrue();

    assertThat(locker.jobs().run("job", Firing.at(TICK), run -> {}).skipReason())
        .contains(SkipReason.ALREADY_RUN);
  }
}
