package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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

  private List<Future<Lease>> crowd(int size, LockOptions options) {
    List<Future<Lease>> crowd = new ArrayList<>();
    for (int i = 0; i < size; i++) {
      FutureTask<Lease> task = new FutureTask<>(() -> here.acquire("a", options));
      Thread thread = new Thread(task);
      thread.start();
      await().pollInterval(Duration.ofMillis(1)).until(() -> isPaused(thread));
      crowd.add(task);
    }
    return crowd;
  }

  private static boolean isPaused(Thread thread) {
    return Stream.of(thread.getStackTrace()).anyMatch(at -> at.getMethodName().equals("pause"));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 3})
  void aReleaseDoesNotSendEveryWaiterToTheStore(int permits) throws Exception {
    LockOptions options = permits == 0 ? PATIENT : PATIENT.withPermits(permits);
    Lease first = there.acquire("a");
    List<Future<Lease>> crowd = crowd(60, options);
    int before = link.calls("acquire");
    first.close();
    while (!crowd.isEmpty()) {
      int holders = Math.min(Math.max(permits, 1), crowd.size());
      await()
          .pollInterval(Duration.ofMillis(5))
          .until(() -> crowd.stream().filter(Future::isDone).count() == holders);
      int holder =
          IntStream.range(0, crowd.size())
              .filter(i -> crowd.get(i).isDone())
              .findFirst()
              .orElseThrow();
      crowd.remove(holder).get().close();
    }
    assertThat(link.calls("acquire") - before).isLessThan(6 * 60);
  }

  @Test
  void oneReleaseLetsAllWaitingReadersIn() throws Exception {
    Lease first = there.acquire("a");
    List<Future<Lease>> readers = crowd(5, PATIENT.shared());
    first.close();
    for (Future<Lease> reader : readers) {
      assertThat(reader.get().isHeld()).isTrue();
    }
  }

  @Test
  void aWaiterThatFailsPassesItsHintOn() throws Exception {
    Lease first = there.acquire("a");
    Thread doomed = new Thread(new FutureTask<>(() -> here.acquire("a", PATIENT)));
    doomed.start();
    await().until(() -> isPaused(doomed));
    Future<Lease> next = crowd(1, PATIENT).get(0);
    link.on(
        "acquire",
        call -> {
          if (Thread.currentThread().equals(doomed)) {
            throw LockStoreException.refused("connection refused", null);
          }
          return call.get();
        });
    first.close();
    assertThat(next.get().isHeld()).isTrue();
  }

  @Test
  void waitersAreServedInOrderAndEachAsksTheStoreOnce() throws Exception {
    Lease first = there.acquire("a");
    List<Future<Lease>> crowd = crowd(40, PATIENT);
    assertThat(link.calls("acquire")).isLessThan(5);
    int before = link.calls("acquire");
    first.close();
    for (Future<Lease> next : crowd) {
      next.get().close();
    }
    // A hint of one release may arrive while the next holder is being served.
    assertThat(link.calls("acquire") - before).isBetween(40, 80);
  }

  @Test
  void aWaiterBehindOthersGivesUpOnTimeWithoutAskingTheStore() {
    there.acquire("a");
    crowd(1, PATIENT);
    Future<Lease> hasty = crowd(1, PATIENT.withWait(Duration.ofMillis(1))).get(0);
    int before = link.calls("acquire");
    clock.advance(Duration.ofMillis(1));
    assertThatThrownBy(hasty::get).cause().hasMessageContaining("held by there");
    assertThat(link.calls("acquire")).isEqualTo(before);
  }

  @Test
  void whenTheStoreKeepsFailingAllWaitersHearOfItAtOnce() {
    Lease first = there.acquire("a");
    List<Future<Lease>> crowd = crowd(20, PATIENT);
    int before = link.calls("acquire");
    link.refuse("acquire");
    first.close();
    for (Future<Lease> each : crowd) {
      assertThatThrownBy(each::get).cause().isInstanceOf(LockStoreException.class);
    }
    assertThat(link.calls("acquire") - before).isEqualTo(2);
  }

  @Test
  @Timeout(20)
  void timeThatPassesWhileAWaiterAsksIsNotWaitedAgain() {
    link.on("watch", call -> (LockStore.Watch) () -> {});
    Lease first = there.acquire("a");
    AtomicInteger asked = new AtomicInteger();
    link.on(
        "acquire",
        call -> {
          Object answer = call.get();
          if (asked.incrementAndGet() == 2) {
            first.close();
          }
          clock.advance(seconds(1));
          return answer;
        });
    assertThat(here.acquire("a", PATIENT).isHeld()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 3})
  void aWaiterBehindOthersIsNotToldThatALockWithRoomIsBusy(int permits) throws Exception {
    LockOptions options = permits == 0 ? PATIENT.shared() : PATIENT.withPermits(permits);
    Lease first = there.acquire("a");
    List<Future<Lease>> ahead = crowd(2, options);
    Future<Lease> hasty = crowd(1, options.withWait(Duration.ofMillis(1))).get(0);
    AtomicInteger grants = new AtomicInteger();
    link.on(
        "acquire",
        call -> {
          Object answer = call.get();
          if (answer instanceof AcquireResult.Granted && grants.incrementAndGet() == 2) {
            clock.advance(Duration.ofMillis(1));
            await().until(hasty::isDone);
          }
          return answer;
        });
    first.close();
    assertThat(hasty.get().isHeld()).isTrue();
    assertThat(ahead.get(1).get().isHeld()).isTrue();
  }
}
