package dev.soloist.testkit;

import static dev.soloist.testkit.Timing.BRIEF;
import static dev.soloist.testkit.Timing.LONG;
import static dev.soloist.testkit.Timing.eventually;
import static dev.soloist.testkit.Timing.inParallel;
import static dev.soloist.testkit.Timing.inconclusiveUnless;
import static dev.soloist.testkit.Timing.untilConclusive;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Finding;
import dev.soloist.Firing;
import dev.soloist.Holder;
import dev.soloist.Lease;
import dev.soloist.LockAdmin;
import dev.soloist.LockOptions;
import dev.soloist.LockStatus;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.SkipReason;
import dev.soloist.spi.AcquireResult.AlreadyClaimed;
import dev.soloist.spi.AcquireResult.Busy;
import dev.soloist.spi.AcquireResult.Paused;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Renewal;
import dev.soloist.testkit.LockStoreContract.Trait;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What an operator can see and do. */
interface AdminTests {

  @Test
  default void pausedJobRefusesFiringsAndManualRunsUntilItIsResumed(Fixture kit) {
    Locker locker = kit.locker();
    locker.admin().pause("job");
    locker.admin().pause("job");
    locker.admin().sweep();
    kit.contender("job").firing(kit.tick(1)).expect(Paused.class);
    assertThat(locker.jobs().run("job", Firing.manual(), lease -> {}).skipReason())
        .contains(SkipReason.PAUSED);
    assertThat(locker.admin().jobs())
        .containsExactly(new LockStatus("job", List.of(), List.of(), true));
    kit.contender("job").take().release();
    kit.contender("job").firing(kit.tick(1)).expect(Paused.class);

    locker.admin().resume("job");
    assertThat(locker.admin().jobs()).isEmpty();
    kit.contender("job").firing(kit.tick(1)).take();
  }

  @Test
  default void pauseLetsARunFinishAndKeepsItsClaim(Fixture kit) {
    Contender holder = kit.contender("job").firing(kit.tick(1)).take();
    kit.store(1).setPaused("job", true);
    assertThat(holder.renew()).isTrue();
    assertThat(holder.succeed()).isTrue();
    kit.contender("job").firing(kit.tick(2)).expect(Paused.class);

    kit.store(1).setPaused("job", false);
    kit.contender("job").firing(kit.tick(1)).expect(AlreadyClaimed.class);
  }

  @Test
  default void evictionEndsEveryHolderAndMarksTheRunAsLost(Fixture kit) throws Exception {
    Contender job = kit.contender("job").shared().firing(kit.tick(1)).take();
    Contender reader = kit.contender("job").shared().take();
    LockStore operator = kit.openStore();
    assertThat(operator.evict("unused")).isZero();
    try {
      assertThat(operator.evict("job")).isEqualTo(2);
    } catch (LockStoreException e) {
      assertRefusedCleanly(kit, e);
      assertThat(job.renew()).isTrue();
      assertThat(kit.lastRun("job").outcome()).isEqualTo(Outcome.UNFINISHED);
      return;
    }

    // Where eviction ends a session, the lock is free once the server has wound that up.
    Contender successor = new Contender(operator, "job").takeWhenFree();
    assertThat(successor.token()).isGreaterThan(reader.token());
    assertThat(job.renew()).isFalse();
    assertThat(reader.renew()).isFalse();
    assertThat(job.succeed()).isFalse();
    assertThat(kit.lastRun("job").outcome()).isEqualTo(Outcome.LOST);
    assertThat(kit.holders("job")).extracting(Holder::id).containsExactly(successor.id);
  }

  @Test
  default void evictionEndsAMinimumHold(Fixture kit) throws Exception {
    kit.contender("lock").take().releaseKeeping(LONG);
    assertThat(kit.store(1).evict("lock")).isEqualTo(1);
    kit.contender("lock").take();
  }

  @TimedTest
  default void forcedReleaseReachesTheHolderAsALoss(Fixture kit) throws Exception {
    Locker locker = kit.locker();
    LockAdmin operator = kit.locker().admin();
    untilConclusive(
        Duration.ofSeconds(3),
        (name, span) -> {
          Lease lease = locker.acquire(name, LockOptions.defaults().withLease(span));
          AtomicBoolean told = new AtomicBoolean();
          lease.onLost(() -> told.set(true));
          try {
            inconclusiveUnless(
                operator.forceRelease(name) == 1, "a fresh lease is there to be released");
          } catch (LockStoreException e) {
            assertRefusedCleanly(kit, e);
            return;
          }
          eventually("the holder is told", told::get);
          assertThat(lease.isHeld()).isFalse();
        });
  }

  private static void assertRefusedCleanly(Fixture kit, LockStoreException failure) {
    if (!kit.has(Trait.MAY_REFUSE_EVICTION) || failure.isInDoubt()) {
      throw failure;
    }
  }

  @Test
  default void resetForgetsRunsAndKeepsHoldersAndPause(Fixture kit) {
    kit.contender("job").firing(kit.tick(5)).take().succeed();
    kit.contender("job").firing(kit.tick(5)).schedule("other").take().succeed();
    Contender holder = kit.contender("job").firing(kit.tick(6)).take();
    LockStore operator = kit.store(1);
    operator.setPaused("job", true);
    operator.reset("job");
    operator.reset("unused");

    assertThat(operator.inspect("job").runs()).isEmpty();
    assertThat(operator.inspect("job").paused()).isTrue();
    assertThat(holder.giveBack()).isTrue();
    operator.setPaused("job", false);
    kit.contender("job").firing(kit.tick(1)).take();
  }

  @Test
  default void sweepLeavesLiveAndKeptHoldersAlone(Fixture kit) {
    Contender live = kit.contender("live").take();
    kit.contender("kept").take().releaseKeeping(LONG);

    assertThat(kit.openStore().sweep()).isZero();
    assertThat(live.renew()).isTrue();
    kit.contender("live").expect(Busy.class);
    kit.contender("kept").expect(Busy.class);
  }

  @Test
  default void expiredHolderIsNotListedAndIsSweptAtMostOnce(Fixture kit) throws Exception {
    kit.assumeExpiry();
    kit.contender("lock").lease(BRIEF).take();
    LockAdmin admin = kit.locker().admin();
    eventually("the holder leaves the listing", () -> admin.locks().findAny().isEmpty());

    assertThat(admin.sweep()).isBetween(0, 1);
    assertThat(admin.sweep()).isZero();
  }

  @Test
  default void unusedNameIsEmptyAndAHealthyStoreHasNoErrors(Fixture kit) {
    LockAdmin admin = kit.locker().admin();
    assertThat(admin.inspect("unused"))
        .isEqualTo(new LockStatus("unused", List.of(), List.of(), false));
    assertThat(admin.locks()).isEmpty();
    assertThat(admin.jobs()).isEmpty();
    assertThat(admin.diagnose()).noneMatch(finding -> finding.severity() == Finding.Severity.ERROR);
  }

  @Test
  default void overAThousandLocksAreListedRenewedAndLeaveNoListing(Fixture kit) throws Exception {
    int threads = 4;
    LockStore store = kit.store();
    LockAdmin admin = kit.locker().admin();
    List<String> names = IntStream.range(0, 1_040).mapToObj(i -> "lock-" + i).toList();
    int share = names.size() / threads;
    List<List<Contender>> holders =
        inParallel(
            threads,
            t ->
                names.subList(t * share, (t + 1) * share).stream()
                    .map(name -> new Contender(store, name).take())
                    .toList());
    kit.contender("job").firing(kit.tick(1)).take().succeed();

    assertThat(admin.locks().map(LockStatus::name).sorted().toList())
        .isEqualTo(names.stream().sorted().toList());
    assertThat(admin.jobs().map(LockStatus::name)).containsExactly("job");
    List<Renewal> fullBatch =
        holders.stream().flatMap(List::stream).limit(1_000).map(Contender::renewal).toList();
    assertThat(store.renew(fullBatch).validFor()).hasSize(1_000);

    assertThat(inParallel(threads, t -> holders.get(t).stream().allMatch(Contender::release)))
        .containsOnly(true);
    assertThat(admin.locks()).isEmpty();
  }
}
