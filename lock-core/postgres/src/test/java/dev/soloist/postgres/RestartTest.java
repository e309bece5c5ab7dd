package dev.soloist.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.LockLostException;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.SkipReason;
import dev.soloist.servers.PostgresServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RestartTest extends StoreTestBase {
  /** A crash of this server loses every commit that does not insist on a flush. */
  private static final PostgresServer OWN =
      PostgresServer.builder()
          .setting("wal_writer_delay", "10s")
          .setting("synchronous_commit", "off")
          .launch();

  @AfterAll
  static void stopServer() {
    OWN.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theSameLockersWorkAfterARestartAndTokensRise(boolean crash) {
    Locker leases = lockerAt(OWN.url());
    Locker advisory = lockerAt(OWN.advisoryUrl());
    Lease lease = leases.acquire("lease", LockOptions.defaults().withLease(Duration.ofHours(1)));
    assertThat(leases.jobs().run("job", Firing.at(TICK), run -> {}).ran()).isTrue();
    assertThat(advisory.jobs().run("other job", Firing.at(TICK), run -> {}).ran()).isTrue();
    for (int i = 0; i < 100; i++) {
      advisory.acquire("session").close();
    }
    Lease session = advisory.acquire("session");

    if (crash) {
      OWN.kill();
    } else {
      OWN.stop();
    }
    for (Locker locker : List.of(leases, advisory)) {
      assertThatThrownBy(() -> locker.tryAcquire("meanwhile"))
          .isInstanceOf(LockStoreException.class)
          .hasMessageContaining(OWN.address());
    }
    eventually().until(session::isLost);
    OWN.start();

    assertThat(advisory.acquire("session").token()).isGreaterThan(session.token());
    lease.extend(Duration.ofHours(2));
    assertThat(advisory.tryAcquire("lease")).isEmpty();
    lease.close();
    assertThat(leases.acquire("lease").token()).isGreaterThan(session.token());
    for (String job : List.of("job", "other job")) {
      assertThat(leases.jobs().run(job, Firing.at(TICK), run -> {}).skipReason())
          .contains(SkipReason.ALREADY_RUN);
    }
  }

  @Test
  void tokensRiseAfterACrashWithoutHelpFromTheClock() {
    Locker locker = lockerAt(OWN.advisoryUrl());
    locker.acquire("report").close();
    boolean sequenceFell = false;
    // Its last advance survives if a page of the write-ahead log happens to fill just after it.
    for (int round = 0; round < 6 && !sequenceFell; round++) {
      OWN.psql("select setval('" + schema + ".locks_tokens', 4." + round + "e18::bigint)");
      long last = 0;
      for (int i = 0; i < 200; i++) {
        last = locker.withLock("report", Lease::token);
      }

      OWN.kill();
      OWN.start();

      sequenceFell =
          Long.parseLong(OWN.psql("select last_value from " + schema + ".locks_tokens")) < last;
      try (Lease next = locker.acquire("report")) {
        assertThat(next.token()).isGreaterThan(last);
      }
    }
    assertThat(sequenceFell).as("a crash set the sequence back").isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      LEASES   | drop schema $S cascade
      ADVISORY | drop schema $S cascade
      LEASES   | truncate $S.locks; alter sequence $S.locks_tokens restart
      ADVISORY | truncate $S.locks; alter sequence $S.locks_tokens restart
      """)
  void afterALossOfDataTheHolderIsToldAndTokensRise(Kind kind, String loss) {
    Locker locker = locker(kind);
    Lease lease = locker.acquire("report");

    sql(loss);

    assertThatThrownBy(() -> lease.extend(PATIENCE)).isInstanceOf(LockLostException.class);
    assertThat(locker.acquire("report", WAIT).token()).isGreaterThan(lease.token());
  }
}
