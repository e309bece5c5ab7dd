package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.soloist.spi.LockStore;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class WaitingTest extends TwoReplicas {
  private static final LockOptions PATIENT = PLAIN.withWait(seconds(60));

  private Thread waiter;

  private <T> Future<T> startWaiting(Supplier<T> call) {
    FutureTask<T> task = new FutureTask<>(call::get);
    waiter = new Thread(task);
    waiter.start();
    await().until(() -> waiter.getState() == Thread.State.WAITING && link.calls("watch") > 0);
    return task;
  }

  @Test
  void aReleaseWakesAWaiterWithoutTimePassing() throws Exception {
    Lease first = there.acquire("a");
    Future<Lease> second = startWaiting(() -> here.acquire("a", PATIENT));
    first.close();
    assertThat(second.get().token()).isGreaterThan(first.token());
  }

  @Test
  void thePollFindsALockWhoseReleaseGaveNoHint() throws Exception {
    link.on("watch", call -> (LockStore.Watch) () -> {});
    Lease first = there.acquire("a");
    Future<Lease> second = startWaiting(() -> here.acquire("a", PATIENT));
    first.close();
    clock.advance(seconds(1));
    assertThat(second.get().isHeld()).isTrue();
  }

  @Test
  void aWriterThatGivesUpNamesTheHolderAndLeavesNoPlaceInLine() {
    there.acquire("a", PLAIN.shared());
    Future<Lease> writer = startWaiting(() -> here.acquire("a", PATIENT.withWait(seconds(1))));
    assertThat(there.tryAcquire("a", PLAIN.shared())).isEmpty();
    clock.advance(seconds(1));
    assertThatThrownBy(writer::get)
        .cause()
        .isInstanceOf(LockBusyException.class)
        .hasMessageContaining("held by there");
    assertThat(there.tryAcquire("a", PLAIN.shared())).isPresent();
  }

  @Test
  void anInterruptEndsTheWait() {
    there.acquire("a", PLAIN.shared());
    Future<Lease> writer = startWaiting(() -> here.acquire("a", PATIENT));
    waiter.interrupt();
    assertThatThrownBy(writer::get).cause().isInstanceOf(LockInterruptedException.class);
    assertThat(there.tryAcquire("a", PLAIN.shared())).isPresent();
    awaitEvents(LockEvent.Type.ABANDONED);
  }

  @Test
  void closingTheLockerEndsTheWait() {
    there.acquire("a");
    Future<Lease> second = startWaiting(() -> here.acquire("a", PATIENT));
    here.close();
    assertThatThrownBy(second::get).cause().hasMessageContaining("closed");
  }

  @Test
  void aWaitingFiringRunsWhenTheEarlierRunEnds() throws Exception {
    JobRun first = there.jobs().begin("job", Firing.at(MIDNIGHT), JobOptions.defaults());
    JobOptions waiting = JobOptions.defaults().withWait(seconds(60));
    Future<JobResult> second =
        startWaiting(
            () -> here.jobs().run("job", Firing.at(MIDNIGHT.plusSeconds(1)), waiting, lease -> {}));
    first.finish(null);
    assertThat(second.get().ran()).isTrue();
  }

  @Test
  void theLockViewKeepsWaitingThroughAnInterruptAndKeepsTheFlag() throws Exception {
    Lease first = there.acquire("a");
    Future<Boolean> flag =
        startWaiting(
            () -> {
              Lock lock = here.asLock("a");
              lock.lock();
              try {
                return Thread.interrupted();
              } finally {
                lock.unlock();
              }
            });
    waiter.interrupt();
    awaitEvents(LockEvent.Type.ABANDONED);
    first.close();
    assertThat(flag.get()).isTrue();
    assertThat(isFree("a")).isTrue();
  }
}
