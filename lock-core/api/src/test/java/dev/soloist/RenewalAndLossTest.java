package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Settings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RenewalAndLossTest extends TwoReplicas {

  @Test
  void aLeaseOutlivesManyLeaseLengths() {
    Lease lease = here.acquire("a");
    clock.advance(Duration.ofHours(1));
    assertThat(lease.isHeld()).isTrue();
    assertThat(there.tryAcquire("a")).isEmpty();
    assertThat(link.calls("renew")).isBetween(360, 480);
  }

  @Test
  void manyLeasesAreRenewedInFewCalls() {
    for (int i = 0; i < 3000; i++) {
      here.acquire("lock-" + i);
      clock.advance(Duration.ofMillis(1));
    }
    clock.advance(seconds(10));
    assertThat(link.calls("renew")).isBetween(3, 6);
    clock.advance(seconds(90));
    assertThat(here.heldLeases()).isEqualTo(3000);
  }

  @Test
  void renewalResumesAfterAShortOutage() {
    Lease lease = here.acquire("a");
    link.refuse("renew");
    clock.advance(seconds(25));
    link.heal();
    clock.advance(seconds(60));
    assertThat(lease.isHeld()).isTrue();
    await().until(() -> events.stream().anyMatch(e -> e.type() == LockEvent.Type.RENEWAL_FAILED));
  }

  @Test
  void inALongOutageTheHolderIsToldWhileTheLockIsStillItsOwn() {
    Lease lease = here.acquire("a");
    List<Boolean> freeWhenTold = new ArrayList<>();
    lease.onLost(() -> freeWhenTold.add(isFree("a")));
    link.refuse("renew", "release");
    clock.advance(seconds(30));
    assertThat(freeWhenTold).containsExactly(false);
    assertThat(lease.isHeld()).isFalse();
    assertThat(there.tryAcquire("a")).isPresent();
    link.heal();
    lease.close();
    clock.advance(seconds(5));
    assertThat(isFree("a")).isFalse();
  }

  @Test
  void aRenewalThatIsConfirmedTooLateDoesNotReviveTheLease() {
    Lease lease = here.acquire("a");
    link.on(
        "renew",
        call -> {
          Object reply = call.get();
          clock.jump(seconds(22));
          return reply;
        });
    clock.advance(seconds(10));
    assertThat(lease.isLost()).isTrue();
  }

  @Test
  void theLossIsSignalledWhileARenewalHangs() throws InterruptedException {
    ScriptedStore hanging = new ScriptedStore(new MemoryLockStore());
    Semaphore stuck = new Semaphore(0);
    hanging.on(
        "renew",
        call -> {
          stuck.acquireUninterruptibly();
          return call.get();
        });
    try (Locker locker = Locker.builder(hanging.store()).build()) {
      CountDownLatch lost = new CountDownLatch(1);
      locker.acquire("a", PLAIN.withLease(seconds(1))).onLost(lost::countDown);
      assertThat(lost.await(30, TimeUnit.SECONDS)).isTrue();
      stuck.release(100);
    }
  }

  @Test
  void aHolderThatLivesWithItsProcessSurvivesAFreeze() {
    link.on(
        "acquire",
        call ->
            new AcquireResult.Granted(
                ((AcquireResult.Granted) call.get()).token(), Settings.FOREVER, 1));
    link.refuse("renew");
    Lease lease = here.acquire("a");
    clock.jump(Duration.ofHours(1));
    assertThat(lease.isHeld()).isTrue();
  }

  @Test
  void aForcedReleaseIsALossAtTheNextRenewal() {
    Lease lease = here.acquire("a");
    assertThat(there.admin().forceRelease("a")).isEqualTo(1);
    clock.advance(seconds(10));
    assertThat(lease.isLost()).isTrue();
    awaitEvents(LockEvent.Type.ACQUIRED, LockEvent.Type.LOST, LockEvent.Type.RELEASED);
  }

  @Test
  void aLossThatOnlyTheReleaseRevealsIsStillThrown() {
    assertThatThrownBy(() -> here.withLock("a", lease -> there.admin().forceRelease("a")))
        .isInstanceOf(LockLostException.class)
        .hasMessageContaining("forced release");
  }

  @Test
  void theLossPolicyDecidesWhatWithLockDoes() {
    LockTask<String, RuntimeException> frozen =
        lease -> {
          clock.jump(seconds(31));
          return "done";
        };
    assertThatThrownBy(() -> here.withLock("a", frozen)).isInstanceOf(LockLostException.class);
    assertThat(here.withLock("a", PLAIN.withLossPolicy(LossPolicy.LOG), frozen)).isEqualTo("done");
    assertThat(here.withLock("a", PLAIN.withLossPolicy(LossPolicy.IGNORE), frozen))
        .isEqualTo("done");
    assertThat(Thread.interrupted()).isFalse();
  }

  @Test
  void theMaximumHoldEndsALeaseWhoseWorkHangs() {
    Lease lease = here.acquire("a", PLAIN.withMaxHold(seconds(100)));
    clock.advance(seconds(99));
    assertThat(lease.isHeld()).isTrue();
    clock.advance(seconds(1));
    assertThat(isFree("a")).isTrue();
    assertThatThrownBy(lease::complete).hasMessageContaining("maximum hold");
  }

  @Test
  void theMinimumHoldCountsFromTheGrant() {
    Lease lease = here.acquire("a", PLAIN.withMinHold(seconds(100)));
    clock.advance(seconds(40));
    lease.close();
    clock.advance(seconds(59));
    assertThatThrownBy(() -> there.acquire("a")).hasMessageContaining("minimum hold of here");
    clock.advance(seconds(1));
    assertThat(isFree("a")).isTrue();
  }

  @Test
  void aLeaseWithoutRenewalEndsUnlessExtended() {
    Lease lease = here.acquire("a", PLAIN.withAutoRenew(false));
    clock.advance(seconds(20));
    lease.extend(seconds(60));
    lease.extend(seconds(1));
    clock.advance(seconds(59));
    assertThat(lease.isHeld()).isTrue();
    assertThat(isFree("a")).isFalse();
    clock.advance(seconds(1));
    assertThat(isFree("a")).isTrue();
    assertThatThrownBy(() -> lease.extend(seconds(1))).isInstanceOf(LockLostException.class);
  }

  @Test
  void anExtensionThatFailsLeavesTheEarlierEnd() {
    Lease lease = here.acquire("a", PLAIN.withAutoRenew(false));
    link.refuse("renew");
    assertThatThrownBy(() -> lease.extend(seconds(600))).isInstanceOf(LockStoreException.class);
    clock.advance(seconds(30));
    assertThat(lease.isLost()).isTrue();
  }

  @Test
  void restartedHoldLimitsCountFromNow() {
    Lease lease = here.acquire("a", PLAIN.withMaxHold(seconds(10)));
    clock.advance(seconds(5));
    lease.restartHoldLimits(seconds(90), seconds(100));
    clock.advance(seconds(80));
    assertThat(lease.isHeld()).isTrue();
    lease.close();
    clock.advance(seconds(9));
    assertThat(isFree("a")).isFalse();
    clock.advance(seconds(1));
    assertThat(isFree("a")).isTrue();
  }

  /** Whatever the link does, a lease that says it is held is one that the store still has. */
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void aHeldLeaseIsAlwaysBackedByTheStore(long seed) {
    Random random = new Random(seed);
    Lease lease = here.acquire("a");
    int losses = 0;
    for (int step = 0; step < 1000; step++) {
      Duration span = Duration.ofMillis(1 + random.nextInt(20_000));
      switch (random.nextInt(7)) {
        case 0 -> link.refuse("renew", "release");
        case 1 -> link.loseReplies("renew", 2);
        case 2 -> link.heal();
        case 3 -> clock.jump(span);
        case 4 -> {
          try {
            lease.extend(span);
          } catch (LockStoreException | LockLostException expected) {
            // The check below holds either way.
          }
        }
        default -> clock.advance(span);
      }
      if (lease.isHeld()) {
        assertThat(store.inspect(lease.name()).holders())
            .extracting(Holder::token)
            .containsExactly(lease.token());
      } else {
        losses++;
        lease =
            here.acquire(
                "a" + step,
                PLAIN.withLease(span.plusSeconds(1)).withAutoRenew(random.nextBoolean()));
      }
    }
    assertThat(losses).isBetween(50, 950);
  }
}
