package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ShutdownTest extends TwoReplicas {

  @Test
  void closingRenewsUntilTheJobEndsAndRefusesNewWork() {
    Locker locker = builder(store).drainTimeout(Duration.ofMinutes(2)).build();
    JobRun run = locker.jobs().begin("job", Firing.at(MIDNIGHT), JobOptions.defaults());
    CompletableFuture<Void> closed = CompletableFuture.runAsync(locker::close);
    await().until(() -> !locker.jobs().run("other", Firing.manual(), lease -> {}).ran());
    assertThatThrownBy(() -> locker.tryAcquire("new")).hasMessageContaining("closed");

    clock.advance(seconds(300));
    assertThat(closed).isNotDone();
    JobResult result = run.execute(lease -> locker.acquire("nested").close());
    assertThat(result.outcome()).contains(Outcome.SUCCEEDED);
    closed.join();
    assertThat(isFree("job")).isTrue();
  }

  @Test
  void workThatOutlastsTheDrainLosesItsLock() {
    JobRun run = here.jobs().begin("job", Firing.at(MIDNIGHT), JobOptions.defaults());
    List<Boolean> freeWhenTold = new CopyOnWriteArrayList<>();
    run.lease().onLost(() -> freeWhenTold.add(isFree("job")));
    here.close();
    assertThat(freeWhenTold).containsExactly(false);
    assertThat(isFree("job")).isTrue();
    assertThat(run.finish(null).outcome()).contains(Outcome.LOST);
  }

  @Test
  void aLeaseThatNobodyWorksUnderIsReleasedWithoutWaiting() {
    Locker locker = builder(store).drainTimeout(Duration.ofDays(1)).build();
    Lease lease = locker.acquire("a");
    locker.close();
    assertThat(lease.isHeld()).isFalse();
    assertThat(isFree("a")).isTrue();
  }

  @Test
  void closingWaitsForAThreadInsideALockView() {
    Locker locker = builder(store).drainTimeout(Duration.ofMinutes(2)).build();
    Lock lock = locker.asLock("a");
    assertThat(lock.tryLock()).isTrue();
    CompletableFuture<Void> closed = CompletableFuture.runAsync(locker::close);
    // Asked on another thread than this one, whose work may still take locks.
    await().until(() -> !locker.jobs().run("other", Firing.manual(), lease -> {}).ran());

    clock.advance(seconds(300));
    assertThat(closed).isNotDone();
    assertThat(isFree("a")).isFalse();
    locker.acquire("nested").close();
    lock.unlock();

    closed.join();
    assertThat(isFree("a")).isTrue();
  }

  @Test
  void aThreadInsideALockViewThatOutlastsTheDrainIsInterrupted() {
    Lock lock = here.asLock("a", PLAIN.withInterruptOnLoss(true));
    assertThat(lock.tryLock()).isTrue();
    Lease lease = Lease.current().orElseThrow();

    CompletableFuture.runAsync(here::close).join();

    assertThat(lease.isHeld()).isFalse();
    assertThat(Thread.currentThread().isInterrupted()).isTrue();
    assertThatThrownBy(lock::unlock).isInstanceOf(LockLostException.class);
    assertThat(Thread.interrupted()).isFalse();
    assertThat(Lease.current()).isEmpty();
  }

  @Test
  void aLeaseThatIsStillOpenIsReportedAndEndsBeforeTheStoreFreesIt() {
    Lease lease = here.acquire("forgotten");
    List<Boolean> heldAtRelease = new CopyOnWriteArrayList<>();
    link.on(
        "release",
        call -> {
          heldAtRelease.add(lease.isHeld());
          return call.get();
        });
    try (Warnings warnings = new Warnings()) {
      here.close();
      assertThat(warnings.text()).contains("still open", "forgotten");
    }
    assertThat(heldAtRelease).containsExactly(false);
  }

  @Test
  void closingDoesNotWaitOutAHangingStoreOncePerLease() {
    IntStream.range(0, 50).forEach(i -> here.acquire("lock-" + i));
    link.loseReplies("release", 50);
    here.close();
    assertThat(link.calls("release")).isEqualTo(1);
  }

  @Test
  void closingStopsTheThreads() {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    ScriptedStore real = new ScriptedStore(new MemoryLockStore());
    Supplier<List<Thread>> started =
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .filter(t -> t.getName().startsWith("soloist-") && !before.contains(t))
                .toList();
    try (Locker locker = Locker.builder(real.store()).listener(event -> {}).build()) {
      IntStream.range(0, 500)
          .forEach(i -> locker.acquire("lock-" + i, PLAIN.withLease(seconds(3))));
      await().until(() -> real.calls("renew") > 0);
      assertThat(started.get()).hasSizeBetween(3, 4);
    }
    await().until(() -> started.get().isEmpty());
  }

  @Test
  void closingDoesNotWaitOutAConnectTimeoutOncePerLease() {
    IntStream.range(0, 50).forEach(i -> here.acquire("lock-" + i, PLAIN.withLease(seconds(900))));
    link.on(
        "release",
        call -> {
          clock.jump(seconds(5));
          throw LockStoreException.refused("connect timed out", null);
        });
    here.close();
    assertThat(link.calls("release")).isEqualTo(1);
  }

  @Test
  void aJobThatClosesItsLockerDoesNotWaitForTheCloseThatWaitsForIt() {
    Locker locker = builder(store).drainTimeout(seconds(20)).build();
    JobRun run = locker.jobs().begin("job", Firing.at(MIDNIGHT), JobOptions.defaults());
    CompletableFuture<Void> closed = CompletableFuture.runAsync(locker::close);
    await().until(() -> !locker.jobs().run("other", Firing.manual(), lease -> {}).ran());
    assertThat(run.execute(lease -> locker.close()).outcome()).contains(Outcome.SUCCEEDED);
    closed.join();
  }
}
