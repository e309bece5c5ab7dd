package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AsyncAcquireTest extends TwoReplicas {
  private static final LockOptions WAITING = PLAIN.withWait(seconds(60));

  private static long threadsInRequests() {
    return Thread.getAllStackTraces().values().stream()
        .filter(stack -> List.of(stack).toString().contains("internal.acquire"))
        .count();
  }

  @Test
  void aThousandWaitersHoldNoThreadAndAreServedInOrder() {
    Lease held = there.acquire("a");
    List<Integer> served = new CopyOnWriteArrayList<>();
    CompletableFuture<?>[] waiters =
        IntStream.range(0, 1000)
            .mapToObj(
                i ->
                    here.acquireAsync("a", WAITING)
                        .thenAccept(
                            lease -> {
                              served.add(i);
                              lease.close();
                            }))
            .toArray(CompletableFuture<?>[]::new);
    await().until(() -> link.calls("watch") == 1 && threadsInRequests() == 0);
    assertThat(link.calls("acquire")).isLessThan(5);

    held.close();
    CompletableFuture.allOf(waiters).join();
    assertThat(served).hasSize(1000).isSorted();
  }

  @Test
  void itFailsAsTheBlockingCallDoes() {
    there.acquire("a");
    assertThatThrownBy(here.acquireAsync("a")::join)
        .cause()
        .isInstanceOf(LockBusyException.class)
        .hasMessageContaining("there");

    CompletableFuture<Lease> waiting = here.acquireAsync("a", WAITING);
    clock.advance(seconds(59));
    assertThat(waiting).isNotDone();
    clock.advance(seconds(1));
    assertThatThrownBy(waiting::join).hasCauseInstanceOf(LockBusyException.class);

    link.refuse("acquire");
    assertThatThrownBy(here.acquireAsync("b")::join).hasCauseInstanceOf(LockStoreException.class);
    awaitEvents(LockEvent.Type.BUSY, LockEvent.Type.BUSY, LockEvent.Type.STORE_ERROR);
    assertThatIllegalArgumentException().isThrownBy(() -> here.acquireAsync("").join());
  }

  @Test
  void aWaiterThatGivesUpLeavesTheLine() {
    Lease held = there.acquire("a");
    CompletableFuture<Lease> cancelled = here.acquireAsync("a", WAITING);
    CompletableFuture<Lease> timedOut = here.acquireAsync("a", WAITING);
    CompletableFuture<Lease> patient = here.acquireAsync("a", WAITING);
    cancelled.cancel(false);
    timedOut.completeExceptionally(new TimeoutException());
    awaitEvents(LockEvent.Type.ABANDONED, LockEvent.Type.ABANDONED);

    held.close();
    assertThat(patient.join().isHeld()).isTrue();
  }

  @Test
  void aGrantThatCrossesACancellationIsGivenBackDespiteItsMinimumHold() {
    Semaphore reply = new Semaphore(0);
    link.on(
        "acquire",
        call -> {
          Object granted = call.get();
          reply.acquireUninterruptibly();
          return granted;
        });
    CompletableFuture<Lease> request = here.acquireAsync("a", PLAIN.withMinHold(seconds(600)));
    await().until(() -> !isFree("a"));

    assertThat(request.cancel(true)).isTrue();
    reply.release();
    awaitEvents(LockEvent.Type.ACQUIRED, LockEvent.Type.RELEASED);
    assertThat(isFree("a")).isTrue();
    assertThat(here.heldLeases()).isZero();
  }

  @Test
  void noRaceOfCancellingAndGrantingLeaksALease() {
    for (int i = 0; i < 2000; i++) {
      CompletableFuture<Lease> request = here.acquireAsync("a" + i % 7, WAITING);
      for (int spin = 0; spin < i % 50 * 100; spin++) {
        Thread.onSpinWait();
      }
      if (!request.cancel(false)) {
        request.join().close();
      }
    }
    await().until(() -> threadsInRequests() == 0 && here.admin().locks().findAny().isEmpty());
    assertThat(here.heldLeases()).isZero();
  }

  @Test
  void callbacksThatBlockHoldUpNoOtherRequest() {
    Semaphore finish = new Semaphore(0);
    List<CompletableFuture<?>> blocked = new ArrayList<>();
    for (int i = 0; i < 50; i++) {
      try (Lease held = there.acquire("a" + i)) {
        blocked.add(here.acquireAsync("a" + i, WAITING).thenRun(finish::acquireUninterruptibly));
      }
    }
    await().until(() -> finish.getQueueLength() == blocked.size());
    assertThat(here.acquireAsync("b").join().isHeld()).isTrue();
    finish.release(blocked.size());
  }

  @Test
  void closingEndsWaitsButDrainingWorkMayStillAsk() {
    there.acquire("a");
    Locker locker = builder(store).drainTimeout(Duration.ofMinutes(10)).build();
    CompletableFuture<Lease> waiting = locker.acquireAsync("a", WAITING);
    CompletableFuture<Void> closed =
        locker.withLock(
            "work",
            work -> {
              CompletableFuture<Void> closing = CompletableFuture.runAsync(locker::close);
              assertThatThrownBy(waiting::join).hasMessageContaining("the locker is closed");
              locker.acquireAsync("b").join().close();
              return closing;
            });
    closed.join();
    assertThatThrownBy(locker.acquireAsync("c")::join).hasMessageContaining("locker is closed");
  }

  @Test
  void aLeaseThatIsTakenInsideAJobHasItsFiring() {
    here.jobs()
        .run(
            "billing",
            Firing.at(MIDNIGHT),
            JobOptions.defaults(),
            job -> {
              try (Lease inner = here.acquireAsync("a").join()) {
                assertThat(inner.firing()).contains(MIDNIGHT);
              }
            });
    awaitEvents(
        LockEvent.Type.ACQUIRED,
        LockEvent.Type.ACQUIRED,
        LockEvent.Type.RELEASED,
        LockEvent.Type.RELEASED);
  }

  @Test
  void aWrapperThatOnlyHasTheBlockingCallWorksToo() {
    Locker wrapper =
        (Locker)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Locker.class},
                (proxy, method, args) ->
                    method.isDefault()
                        ? InvocationHandler.invokeDefault(proxy, method, args)
                        : method.invoke(here, args));
    assertThat(wrapper.acquireAsync("a").join().isHeld()).isTrue();
    wrapper.acquireAsync("a", WAITING).cancel(false);
    awaitEvents(LockEvent.Type.ACQUIRED, LockEvent.Type.ABANDONED);
  }
}
