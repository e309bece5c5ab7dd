package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Ledger;
import dev.soloist.spi.LedgerStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The store's clock is a day ahead for one step. */
class StoreClockAheadTest extends TwoReplicas {
  private final Ledger ledger = new Ledger("name");
  private Duration ahead = Duration.ZERO;
  private final LedgerStore glitching =
      new LedgerStore() {
        @Override
        protected <T> T update(String name, BiFunction<Ledger, Instant, T> step) {
          Instant now = clock.instant().plus(ahead);
          ledger.expire(now, seat -> false);
          return step.apply(ledger, now);
        }

        @Override
        protected AcquireResult grant(Ledger ledger, AcquireRequest request, Instant now) {
          return ledger.grant(request, now, ledger.lastToken() + 1, true, "");
        }

        @Override
        public Page list(String cursor) {
          return new Page(List.of(ledger.status()), null);
        }

        @Override
        public int sweep() {
          return 0;
        }

        @Override
        public Optional<Instant> ping() {
          return Optional.of(clock.instant());
        }

        @Override
        public void close() {}
      };

  private void whileAhead(Runnable step) {
    ahead = Duration.ofDays(1);
    step.run();
    ahead = Duration.ZERO;
  }

  @Test
  void aFixedDelayIsDueAgainAfterItsDelayAndTheLogSaysWhy() {
    Firing delay = Firing.fixedDelay(seconds(60));
    try (Locker locker = builder(glitching).build();
        Warnings warnings = new Warnings()) {
      whileAhead(() -> locker.jobs().run("name", delay, lease -> {}));
      assertThat(locker.jobs().run("name", delay, lease -> {}).dueIn()).contains(seconds(60));
      assertThat(warnings.text()).contains("'name'", "was ahead");
      clock.advance(seconds(60));
      assertThat(locker.jobs().run("name", delay, lease -> {}).ran()).isTrue();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aDeadHolderGoesWithinItsLeaseAndALiveOneStays(boolean alive) {
    ScriptedStore holdersLink = new ScriptedStore(glitching);
    try (Locker holder = builder(holdersLink.store()).build();
        Locker other = builder(glitching).build()) {
      whileAhead(() -> holder.acquire("name"));
      if (!alive) {
        holdersLink.refuse("renew", "release");
      }
      assertThat(other.tryAcquire("name")).isEmpty();
      clock.advance(seconds(30));
      assertThat(other.tryAcquire("name").isEmpty()).isEqualTo(alive);
    }
  }
}
