package dev.soloist.spring.aop;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Lease;
import dev.soloist.LockBusyException;
import dev.soloist.LockEvent;
import dev.soloist.LockLostException;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;
import org.springframework.context.annotation.EnableAspectJAutoProxy;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class AsyncWorkTest extends Application {
  @EnableAsync
  static class AsyncOn {}

  static class Service {
    @DistributedLock(key = "#{#key}")
    public CompletionStage<String> stage(String key, Callable<CompletableFuture<String>> body)
        throws Exception {
      return body.call();
    }

    @DistributedLock(key = "#{#key}")
    public Mono<String> mono(String key, Callable<CompletableFuture<String>> body)
        throws Exception {
      return Mono.fromFuture(body.call());
    }

    @DistributedLock(key = "#{#key}")
    public Flux<String> flux(String key, Callable<CompletableFuture<String>> body)
        throws Exception {
      return Mono.fromFuture(body.call()).flux();
    }

    @Async
    @DistributedLock(key = "#{#key}")
    public CompletableFuture<String> async(String key, Callable<CompletableFuture<String>> body)
        throws Exception {
      return body.call();
    }

    @Async
    @DistributedLock(key = "k")
    public Future<String> asyncFuture(Supplier<Future<String>> body) {
      return body.get();
    }

    @Async
    @DistributedLock(key = "k")
    public void asyncVoid(Runnable body) {
      body.run();
    }

    @DistributedLock(key = "k")
    public Publisher<Integer> publisher(Flux<Integer> items) {
      return items;
    }

    @DistributedLock(key = "k")
    public String blocking() {
      return "inner";
    }
  }

  enum Style {
    STAGE,
    MONO,
    FLUX,
    ASYNC
  }

  private final CompletableFuture<String> work = new CompletableFuture<>();
  private final AtomicInteger starts = new AtomicInteger();
  private Service service;

  private CompletableFuture<String> call(
      Style style, String key, Callable<CompletableFuture<String>> body) throws Exception {
    if (service == null) {
      service = start(Service.class, AsyncOn.class);
    }
    return switch (style) {
      case STAGE -> service.stage(key, body).toCompletableFuture();
      case MONO -> service.mono(key, body).toFuture();
      case FLUX -> service.flux(key, body).single().toFuture();
      case ASYNC -> service.async(key, body);
    };
  }

  private CompletableFuture<String> begin() {
    starts.incrementAndGet();
    return work;
  }

  private CompletableFuture<String> running(Style style) throws Exception {
    CompletableFuture<String> result = call(style, "k", this::begin);
    until(() -> work.getNumberOfDependents() > 0);
    return result;
  }

  private void waitByDefault() {
    builder.defaults(LockOptions.defaults().withWait(Duration.ofMinutes(10)));
  }

  @ParameterizedTest
  @EnumSource
  void theLockIsHeldUntilTheWorkCompletesAndFreeWhenTheCallerHears(Style style) throws Exception {
    CompletableFuture<String> seen = running(style).thenApply(value -> value + isHeld("k"));
    assertThat(other.tryAcquire("k")).isEmpty();
    work.complete("held: ");
    assertThat(seen.join()).isEqualTo("held: false");
  }

  @ParameterizedTest
  @EnumSource
  void aLateFailurePassesThroughAndReleases(Style style) throws Exception {
    IOException failure = new IOException();
    CompletableFuture<String> result = running(style);
    work.completeExceptionally(failure);
    assertThatThrownBy(result::join).cause().isSameAs(failure);
    assertThat(isHeld("k")).isFalse();
  }

  @ParameterizedTest
  @EnumSource
  void anEarlyFailurePassesThroughAndReleases(Style style) throws Exception {
    IOException failure = new IOException();
    assertThatThrownBy(
            call(
                    style,
                    "k",
                    () -> {
                      throw failure;
                    })
                ::join)
        .cause()
        .isSameAs(failure);
    assertThat(isHeld("k")).isFalse();
  }

  @ParameterizedTest
  @EnumSource
  void aBadKeyFailsTheResult(Style style) throws Exception {
    assertThatThrownBy(call(style, null, this::begin)::join)
        .hasCauseInstanceOf(IllegalArgumentException.class);
    assertThat(starts).hasValue(0);
  }

  @ParameterizedTest
  @EnumSource
  void aLostLeaseFailsTheResult(Style style) throws Exception {
    CompletableFuture<String> result = running(style);
    other.admin().forceRelease("k");
    work.complete("late");
    assertThatThrownBy(result::join).hasCauseInstanceOf(LockLostException.class);
  }

  @ParameterizedTest
  @EnumSource
  void aReusedThreadDoesNotReenterUnfinishedWork(Style style) throws Exception {
    builder.defaults(LockOptions.defaults().reentrant());
    CompletableFuture<String> first = running(style);
    // More calls than the pool has threads, so that the first call's thread gets one of them.
    for (int i = 0; i < 250; i++) {
      CompletableFuture<String> next = call(style, "k", () -> completedFuture("overlapped"));
      assertThatThrownBy(next::join).hasCauseInstanceOf(LockBusyException.class);
    }
    work.complete("done");
    assertThat(first.join()).isEqualTo("done");
  }

  @ParameterizedTest
  @EnumSource
  void neitherTheCallerNorTheCompleterTalksToTheStore(Style style) throws Exception {
    waitByDefault();
    Lease blocker = other.acquire("k");
    CompletableFuture<String> result = call(style, "k", this::begin);
    until(() -> !storeThreads.isEmpty());
    assertThat(starts).hasValue(0);
    blocker.close();
    until(() -> work.getNumberOfDependents() > 0);
    work.complete("done");
    assertThat(result.join()).isEqualTo("done");
    assertThat(storeThreads)
        .hasSizeGreaterThan(2)
        .doesNotContain(Thread.currentThread())
        .noneMatch(Schedulers::isNonBlockingThread);
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "ASYNC")
  void cancellingCancelsTheWorkAndReleases(Style style) throws Exception {
    running(style).cancel(true);
    until(() -> !isHeld("k"));
    assertThat(work).isCancelled();
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "ASYNC")
  void cancellingEndsAWait(Style style) throws Exception {
    waitByDefault();
    other.acquire("k");
    CompletableFuture<String> result = call(style, "k", this::begin);
    until(() -> !storeThreads.isEmpty());
    result.cancel(true);
    until(() -> !events.isEmpty());
    assertThat(events).extracting(LockEvent::type).containsExactly(LockEvent.Type.ABANDONED);
    assertThat(starts).hasValue(0);
  }

  @ParameterizedTest
  @EnumSource
  void cancellingDoesNotReleaseUnderAMethodThatStillRuns(Style style) throws Exception {
    CompletableFuture<String> result = call(style, "k", () -> completedFuture(begin().join()));
    until(() -> starts.get() == 1);
    result.cancel(true);
    assertThat(other.tryAcquire("k", LockOptions.defaults().withWait(Duration.ofMillis(100))))
        .isEmpty();
    work.complete("done");
    until(() -> !isHeld("k"));
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "ASYNC")
  void cancellingAtAnyMomentLeavesNoLease(Style style) throws Exception {
    Random random = new Random(1);
    for (int i = 0; i < 400; i++) {
      CompletableFuture<String> result = call(style, "k" + i, CompletableFuture::new);
      LockSupport.parkNanos(random.nextBoolean() ? 0 : random.nextInt(300_000));
      result.cancel(true);
    }
    Locker locker = context.getBean(Locker.class);
    until(() -> !storeThreads.isEmpty() && locker.heldLeases() == 0);
    assertThat(call(style, "last", () -> completedFuture("ran")).join()).isEqualTo("ran");
    until(() -> other.admin().locks().findAny().isEmpty());
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "ASYNC")
  void waitingCallsHoldUpNoOther(Style style) throws Exception {
    waitByDefault();
    Lease blocker = other.acquire("k");
    List<CompletableFuture<String>> waiting = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      waiting.add(call(style, "k", () -> completedFuture("ran")));
    }
    assertThat(call(style, "free", () -> completedFuture("ran")).join()).isEqualTo("ran");
    assertThat(waiting).noneMatch(CompletableFuture::isDone);
    blocker.close();
    assertThat(waiting).map(CompletableFuture::join).containsOnly("ran");
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "ASYNC")
  void aTaskDecoratorThatThrowsFailsTheCallAndLeavesNoLease(Style style) throws Exception {
    context.registerBean(
        TaskDecorator.class,
        () ->
            task ->
                () -> {
                  throw new IllegalStateException("no context");
                });
    assertThatThrownBy(call(style, "k", this::begin)::join).hasRootCauseMessage("no context");
    assertThat(isHeld("k")).isFalse();
  }

  @Test
  void aCallersTimeOutLeavesRunningWorkLocked() throws Exception {
    running(Style.STAGE).complete("gave up");
    assertThat(other.tryAcquire("k", LockOptions.defaults().withWait(Duration.ofMillis(100))))
        .isEmpty();
    work.complete("done");
    until(() -> !isHeld("k"));
  }

  @Test
  void eachSubscriptionTakesTheLockAnew() throws Exception {
    service = start(Service.class, AsyncOn.class);
    Mono<String> token =
        service.mono(
            "k",
            () ->
                completedFuture(
                    starts.incrementAndGet() + ":" + Lease.current().orElseThrow().token()));
    assertThat(starts).hasValue(0);
    assertThat(isHeld("k")).isFalse();
    assertThat(token.repeat(20).map(text -> text.split(":", -1)[1]).collectList().block())
        .hasSize(21)
        .doesNotHaveDuplicates();
  }

  @Test
  void aPublisherKeepsItsBackpressureAndContext() {
    service = start(Service.class, AsyncOn.class);
    List<Long> requests = new CopyOnWriteArrayList<>();
    Flux<Integer> items =
        Flux.deferContextual(view -> Flux.range(view.<Integer>get("from"), 1000))
            .doOnRequest(requests::add);
    assertThat(
            Flux.from(service.publisher(items))
                .take(2)
                .contextWrite(view -> view.put("from", 5))
                .collectList()
                .block())
        .containsExactly(5, 6);
    assertThat(requests).containsExactly(2L);
    until(() -> !isHeld("k"));
  }

  @Test
  void anAsyncMethodIsLockedOnItsExecutorAndMayReenter() throws Exception {
    service = start(Service.class, AsyncOn.class);
    assertThat(service.asyncFuture(() -> completedFuture(service.blocking())).get())
        .isEqualTo("inner");
    assertThat(service.async("k", () -> completedFuture(service.blocking())).get())
        .isEqualTo("inner");
    service.asyncVoid(() -> begin().join());
    until(() -> starts.get() == 1);
    assertThat(isHeld("k")).isTrue();
    work.complete("done");
    until(() -> !isHeld("k"));
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "ASYNC")
  void aTaskDecoratorCarriesTheCallersContext(Style style) throws Exception {
    CompletableFuture<Thread> decoratedOn = new CompletableFuture<>();
    context.registerBean(
        TaskDecorator.class,
        () ->
            task -> {
              Thread caller = Thread.currentThread();
              return () -> {
                decoratedOn.complete(caller);
                task.run();
              };
            });
    call(style, "k", () -> completedFuture("ran")).join();
    assertThat(decoratedOn).isCompletedWithValue(Thread.currentThread());
  }

  @Aspect
  @EnableAspectJAutoProxy
  static class Audit {
    final List<String> keys = new CopyOnWriteArrayList<>();

    @Before("within(dev.soloist.spring.aop.AsyncWorkTest.Service) && args(key, *)")
    public void before(String key) {
      keys.add(key + " under " + Lease.current().orElseThrow().name());
    }
  }

  @Test
  void anAspectInsideTheLockRunsOnTheOtherThread() throws Exception {
    context.register(Audit.class);
    for (Style style : Style.values()) {
      assertThat(call(style, "k", () -> completedFuture("ran")).join()).isEqualTo("ran");
    }
    assertThat(context.getBean(Audit.class).keys).hasSize(4).containsOnly("k under k");
  }
}
