package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OwnershipTest extends TwoReplicas {
  private static final LockOptions REENTRANT = PLAIN.reentrant();

  @Test
  void aLockIsNotReentrantUnlessAsked() {
    here.acquire("a");
    assertThat(here.tryAcquire("a")).isEmpty();
    assertThat(here.tryAcquire("a", REENTRANT)).isEmpty();
  }

  @Test
  void aCallCanDeclineTheLockersReentrancy() {
    try (Locker locker = builder(store).defaults(REENTRANT).build()) {
      locker.acquire("a");
      assertThat(locker.tryAcquire("a", PLAIN.withReentrant(false))).isEmpty();
      assertThat(locker.tryAcquire("a")).isPresent();
    }
  }

  @Test
  void reentrantLeasesShareOneGrantUntilTheLastCloses() {
    Lease outer = here.acquire("a", REENTRANT);
    Lease inner = here.acquire("a", REENTRANT.shared());
    assertThat(inner.token()).isEqualTo(outer.token());
    assertThat(CompletableFuture.supplyAsync(() -> here.tryAcquire("a", REENTRANT)).join())
        .isEmpty();
    outer.close();
    outer.close();
    assertThat(inner.isHeld()).isTrue();
    CompletableFuture.runAsync(inner::close).join();
    assertThat(isFree("a")).isTrue();
  }

  @Test
  void aReaderThatAsksToWriteIsRefusedRatherThanDeadlocked() {
    here.acquire("a", REENTRANT.shared());
    assertThatThrownBy(() -> here.acquire("a", REENTRANT.withWait(seconds(60))))
        .hasMessageContaining("wait for itself");
  }

  @Test
  void aLostGrantIsNotReentered() {
    Lease outer = here.acquire("a", REENTRANT);
    clock.jump(seconds(31));
    there.acquire("a");
    assertThat(here.tryAcquire("a", REENTRANT)).isEmpty();
    assertThat(outer.isLost()).isTrue();
  }

  @Test
  void allLockViewsOfANameAreOneReentrantLock() throws InterruptedException {
    assertThat(here.asLock("a").tryLock()).isTrue();
    assertThat(here.asLock("a").tryLock(1, TimeUnit.SECONDS)).isTrue();
    assertThatThrownBy(CompletableFuture.runAsync(here.asLock("a")::unlock)::join)
        .hasCauseInstanceOf(IllegalMonitorStateException.class);
    here.asLock("a").unlock();
    assertThat(there.asLock("a").tryLock()).isFalse();
    here.asLock("a").unlock();
    assertThat(isFree("a")).isTrue();
  }

  @Test
  void theCurrentLeaseIsTheInnermost() {
    here.withLock(
        "outer",
        outer -> {
          assertThat(
                  here.<String, RuntimeException>withLock(
                      "inner", inner -> Lease.current().orElseThrow().name()))
              .isEqualTo("inner");
          return assertThat(Lease.current()).containsSame(outer);
        });
    assertThat(Lease.current()).isEmpty();
  }

  @Test
  void aCheckedExceptionPassesUnchangedAndTheLockIsReleased() {
    IOException failure = new IOException("disk full");
    assertThatThrownBy(
            () ->
                here.withLock(
                    "a",
                    lease -> {
                      throw failure;
                    }))
        .isSameAs(failure);
    assertThat(isFree("a")).isTrue();
  }

  @Test
  void aCallOverridesOnlyTheDefaultsThatItSets() {
    try (Locker locker =
        builder(store).defaults(PLAIN.withLease(seconds(7)).withPermits(2)).build()) {
      locker.acquire("a", PLAIN.exclusive());
      Holder holder = store.inspect("a").holders().get(0);
      assertThat(holder.mode()).isEqualTo(LockMode.EXCLUSIVE);
      assertThat(holder.expiresAt()).isEqualTo(MIDNIGHT.plusSeconds(7));
    }
  }

  @Test
  void acquireInterruptAndReleaseRacingLeaveNoOrphan() throws InterruptedException {
    MemoryLockStore real = new MemoryLockStore();
    try (Locker locker = Locker.builder(real).build()) {
      AtomicInteger inside = new AtomicInteger();
      AtomicInteger mostInside = new AtomicInteger();
      Runnable contend =
          () -> {
            for (int i = 0; i < 2000; i++) {
              try (Lease lease = locker.acquire("a", PLAIN.withWait(seconds(30)))) {
                mostInside.accumulateAndGet(inside.incrementAndGet(), Math::max);
                inside.decrementAndGet();
              } catch (LockInterruptedException e) {
                Thread.interrupted();
              }
            }
          };
      List<Thread> threads = Stream.generate(() -> new Thread(contend)).limit(4).toList();
      threads.forEach(Thread::start);
      for (Thread thread : threads) {
        while (thread.isAlive()) {
          threads.forEach(Thread::interrupt);
          thread.join(1);
        }
      }
      assertThat(mostInside).hasValue(1);
      assertThat(locker.heldLeases()).isZero();
      assertThat(real.list(null).entries()).isEmpty();
    }
  }

  @Test
  void aReentrantLeaseThatIsLeftToRunOutIsForgotten() {
    WeakReference<String> name =
        new WeakReference<>(
            there.acquire("once-" + clock.millis(), REENTRANT.withAutoRenew(false)).name());
    clock.advance(seconds(31));
    await()
        .until(
            () -> {
              System.gc();
              return name.get() == null;
            });
  }
}
