package dev.soloist.testkit;

import static dev.soloist.testkit.Timing.BRIEF;
import static dev.soloist.testkit.Timing.LONG;
import static dev.soloist.testkit.Timing.eventually;
import static dev.soloist.testkit.Timing.inconclusiveUnless;
import static dev.soloist.testkit.Timing.untilConclusive;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Holder;
import dev.soloist.Lease;
import dev.soloist.LockLostException;
import dev.soloist.LockMode;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.AcquireResult.Busy;
import dev.soloist.spi.AcquireResult.Granted;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RenewResult;
import dev.soloist.testkit.Timing.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Expiry, renewal and loss. */
interface LeaseTests {

  @TimedTest
  default void nobodyElseIsGrantedWhileAGrantIsValid(Fixture kit) throws Exception {
    Contender holder = kit.contender("lock").lease(Duration.ofMillis(1_200));
    Contender rival = kit.contender("lock");
    Stopwatch watch = new Stopwatch();
    Duration validFor = holder.take().grant().validFor();
    assertThat(validFor).isPositive();

    // A holder that lives with its process or session is watched for a while, and may stay.
    boolean mustExpire = kit.store().expiresHolders();
    AtomicBoolean handedOn = new AtomicBoolean();
    eventually(
        "the holder expires",
        () -> {
          handedOn.set(rival.ask() instanceof Granted);
          return handedOn.get() || !(mustExpire || watch.isWithin(Duration.ofMillis(1_500)));
        });
    if (handedOn.get()) {
      watch.assertPassed(validFor, "a rival was granted the lock");
    }
  }

  @Test
  default void eachHolderExpiresOnItsOwn(Fixture kit) throws Exception {
    kit.assumeExpiry();
    for (LockMode mode : List.of(LockMode.SHARED, LockMode.permits(2))) {
      String name = "lock-" + mode;
      Contender lasting = kit.contender(name).mode(mode).take();
      kit.contender(name).mode(mode).lease(BRIEF).take();
      eventually("the brief holder expires", () -> kit.holders(name).size() < 2);

      assertThat(kit.holders(name)).extracting(Holder::id).containsExactly(lasting.id);
      kit.contender(name).expect(Busy.class);
      kit.contender(name).mode(mode).take();
    }
  }

  @Test
  default void batchRenewsTheLiveAndReportsTheRestAsGone(Fixture kit) {
    LockStore store = kit.store();
    List<Contender> live =
        List.of(
            new Contender(store, "a").take(),
            new Contender(store, "b").shared().take(),
            new Contender(store, "b").shared().take(),
            new Contender(store, "c").permits(2).take());
    Contender released = new Contender(store, "d").take();
    released.release();
    Contender kept = new Contender(store, "e").take();
    kept.releaseKeeping(LONG);
    List<Contender> gone =
        List.of(released, kept, new Contender(store, "a"), new Contender(store, "f"));

    RenewResult result =
        store.renew(Stream.concat(gone.stream(), live.stream()).map(Contender::renewal).toList());

    assertThat(result.validFor()).containsOnlyKeys(live.stream().map(each -> each.id).toList());
    assertThat(result.validFor().values())
        .allSatisfy(validFor -> assertThat(validFor).isPositive());
    assertThat(result.gone())
        .containsExactlyInAnyOrderElementsOf(gone.stream().map(each -> each.id).toList());
    kit.contender("d").take();
    kit.contender("f").take();
  }

  @Test
  default void renewalNeverShortensAHold(Fixture kit) throws Exception {
    Contender renewed = kit.contender("renewed").take();
    Contender repeated = kit.contender("repeated").take();
    assertThat(renewed.lease(Duration.ofMillis(1)).renew()).isTrue();
    repeated.lease(Duration.ofMillis(1)).take();
    Thread.sleep(100);

    kit.contender("renewed").expect(Busy.class);
    kit.contender("repeated").expect(Busy.class);
  }

  @Test
  default void renewalNeverRevivesAnExpiredHolder(Fixture kit) throws Exception {
    kit.assumeExpiry();
    Contender holder = kit.contender("lock").lease(BRIEF).take();
    eventually("the holder expires", () -> kit.holders("lock").isEmpty());

    assertThat(holder.lease(LONG).renew()).isFalse();
    kit.contender("lock").take();
  }

  @TimedTest
  default void renewedLeasesOutliveTheirLengthInEveryMode(Fixture kit) throws Exception {
    Locker locker = kit.locker();
    untilConclusive(
        Duration.ofSeconds(1),
        (name, span) -> {
          LockOptions options = LockOptions.defaults().withLease(span);
          List<Lease> leases =
              List.of(
                  locker.acquire(name + "-exclusive", options),
                  locker.acquire(name + "-shared", options.shared()),
                  locker.acquire(name + "-permits", options.withPermits(2)));
          Stopwatch watch = new Stopwatch();
          while (watch.isWithin(span.multipliedBy(3))) {
            leases.forEach(lease -> assertExcludesWhileHeld(kit, lease));
            Thread.sleep(100);
          }
          leases.forEach(Lease::close);
        });
  }

  @TimedTest
  default void extendedLeaseOutlivesItsFirstLength(Fixture kit) throws Exception {
    Locker locker = kit.locker();
    untilConclusive(
        Duration.ofMillis(500),
        (name, span) -> {
          Stopwatch watch = new Stopwatch();
          try (Lease lease =
              locker.acquire(name, LockOptions.defaults().withLease(span).withAutoRenew(false))) {
            lease.extend(LONG);
            // Past the rounding of a store that counts in whole seconds.
            while (watch.isWithin(span.plusMillis(2_500))) {
              assertExcludesWhileHeld(kit, lease);
              Thread.sleep(100);
            }
          }
        });
  }

  private static void assertExcludesWhileHeld(Fixture kit, Lease lease) {
    AcquireResult rival = kit.contender(lease.name()).ask();
    inconclusiveUnless(lease.isHeld(), "the lease stays held");
    assertThat(rival).as("answer to a rival of a held lease").isInstanceOf(Busy.class);
  }

  @Test
  default void leaseWithoutRenewalIsLostBeforeTheNameIsHandedOn(Fixture kit) throws Exception {
    Locker locker = kit.locker();
    Contender rival = kit.contender("lock");
    Stopwatch watch = new Stopwatch();
    Lease lease =
        locker.acquire("lock", LockOptions.defaults().withLease(BRIEF).withAutoRenew(false));
    AtomicBoolean told = new AtomicBoolean();
    lease.onLost(() -> told.set(true));

    rival.takeWhenFree();
    assertThat(lease.isHeld()).isFalse();
    watch.assertPassed(BRIEF, "the name was handed on");
    eventually("the holder is told", told::get);
    assertThatThrownBy(() -> lease.extend(LONG)).isInstanceOf(LockLostException.class);
    lease.close();
    assertThat(rival.renew()).isTrue();
  }
}
