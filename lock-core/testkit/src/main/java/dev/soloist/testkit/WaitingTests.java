package dev.soloist.testkit;

import static dev.soloist.testkit.Timing.BRIEF;
import static dev.soloist.testkit.Timing.PATIENCE;
import static dev.soloist.testkit.Timing.eventually;
import static dev.soloist.testkit.Timing.inconclusiveUnless;
import static dev.soloist.testkit.Timing.untilConclusive;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.soloist.Holder;
import dev.soloist.Lease;
import dev.soloist.LockMode;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.AcquireResult.Busy;
import dev.soloist.spi.AcquireResult.Granted;
import dev.soloist.spi.LockStore;
import dev.soloist.testkit.LockStoreContract.Trait;
import dev.soloist.testkit.Timing.Stopwatch;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Places in line, and hints. */
interface WaitingTests {

  @Test
  default void waiterGetsTheLockOnceItIsReleased(Fixture kit) throws Exception {
    Contender holder = kit.contender("lock").take();
    Locker locker = kit.locker();
    Background<Lease> waiter =
        new Background<>(() -> locker.acquire("lock", LockOptions.defaults().withWait(PATIENCE)));
    Thread.sleep(BRIEF.toMillis());
    assertThat(waiter.isDone()).as("the wait ended while the lock was held").isFalse();

    holder.release();
    assertThat(waiter.result().token()).isGreaterThan(holder.token());
  }

  @Test
  default void waitingWriterGoesBeforeNewReaders(Fixture kit) throws Exception {
    untilConclusive(
        LockStore.WAITER_PATIENCE,
        (name, unused) -> {
          Contender reader = kit.contender(name).shared().take();
          Contender writer = kit.contender(name).waiting();
          Stopwatch inLine = new Stopwatch();
          assertThat(writer.expect(Busy.class).queued()).isTrue();
          AcquireResult besideReader = kit.contender(name).shared().ask();
          reader.release();
          AcquireResult afterReader = kit.contender(name).shared().ask();
          inconclusiveUnless(
              inLine.isWithin(LockStore.WAITER_PATIENCE), "four calls fit in a waiter's patience");

          assertThat(besideReader).isInstanceOf(Busy.class);
          assertThat(afterReader).isInstanceOf(Busy.class);
          writer.take().release();
          kit.contender(name).shared().take();
        });
  }

  @Test
  default void writerIsNotStarvedByOverlappingReaders(Fixture kit) throws Exception {
    AtomicReference<Contender> reader =
        new AtomicReference<>(kit.contender("lock").shared().take());
    Locker locker = kit.locker();
    Background<Lease> writer =
        new Background<>(() -> locker.acquire("lock", LockOptions.defaults().withWait(PATIENCE)));
    // Each reader leaves only after the next has asked, so the name is never free by chance.
    eventually(
        "a new reader is turned away",
        () -> {
          Contender next = kit.contender("lock").shared();
          boolean admitted = next.ask() instanceof Granted;
          requireNonNull(reader.getAndSet(next)).release();
          return !admitted;
        });
    assertThat(writer.result().isHeld()).isTrue();
  }

  @Test
  default void requestThatDoesNotWaitTakesNoPlaceInLine(Fixture kit) {
    kit.contender("lock").shared().take();
    assertThat(kit.contender("lock").expect(Busy.class).queued()).isFalse();
    kit.contender("lock").shared().take();
  }

  @Test
  default void waiterThatGivesUpLeavesNothing(Fixture kit) {
    Contender reader = kit.contender("lock").shared().take();
    Contender writer = kit.contender("lock").waiting();
    writer.expect(Busy.class);
    assertThat(kit.holders("lock")).extracting(Holder::id).containsExactly(reader.id);
    assertThat(writer.renew()).as("a waiter counts as a holder").isFalse();
    assertThat(writer.release()).as("a waiter counts as a holder").isFalse();
    kit.contender("lock").shared().take().release();

    assertThat(kit.locker().tryAcquire("lock", LockOptions.defaults().withWait(BRIEF))).isEmpty();
    kit.contender("lock").shared().take().release();
    reader.release();
    kit.contender("lock").take();
  }

  @Test
  default void waitersInEveryModeAreServedInTheirOrder(Fixture kit) throws Exception {
    assumeTrue(kit.has(Trait.FIRST_COME_FIRST_SERVED), "the store promises no order");
    untilConclusive(
        LockStore.WAITER_PATIENCE,
        (name, unused) -> {
          Contender holder = kit.contender(name).take();
          List<Contender> line =
              Stream.of(
                      LockMode.permits(2), LockMode.EXCLUSIVE, LockMode.SHARED, LockMode.EXCLUSIVE)
                  .map(mode -> kit.contender(name).mode(mode).waiting())
                  .toList();
          Stopwatch inLine = new Stopwatch();
          line.forEach(waiter -> assertThat(waiter.expect(Busy.class).queued()).isTrue());
          holder.release();
          for (int next = 0; next < line.size(); next++) {
            for (int i = line.size() - 1; i >= next; i--) {
              AcquireResult result = line.get(i).ask();
              inconclusiveUnless(
                  inLine.isWithin(LockStore.WAITER_PATIENCE),
                  "the line moves within a waiter's patience");
              assertThat(result)
                  .as("waiter %d, when %d is first", i, next)
                  .isInstanceOf(i == next ? Granted.class : Busy.class);
            }
            line.get(next).release();
          }
        });
  }

  @Test
  default void watchHintsWhenItStartsAndAtARelease(Fixture kit) throws Exception {
    assumeTrue(kit.has(Trait.SENDS_HINTS), "the store sends no hints");
    for (String name : List.of("lock", "*{it's} a/\"name\"? 锁")) {
      Contender holder = new Contender(kit.store(0), name).take();
      Semaphore hints = new Semaphore(0);
      LockStore.Watch watch = kit.store(1).watch(name, hints::release);
      eventually("the watch says that hints flow", hints::tryAcquire);
      // A store may spare itself the hint unless somebody has asked to wait.
      Contender waiter = new Contender(kit.store(1), name).waiting();
      waiter.expect(Busy.class);
      hints.drainPermits();

      holder.release();
      eventually("the release is hinted", hints::tryAcquire);
      watch.close();
      waiter.take();
    }
  }
}
