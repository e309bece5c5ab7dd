package dev.soloist.spring.aop;

import dev.soloist.Lease;
import dev.soloist.LockBusyException;
import dev.soloist.spi.CoroutineBridge;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;
import reactor.core.scheduler.Schedulers;

/**
 * Calls that return a publisher, and suspend functions, which Spring turns into one. Each
 * subscription takes the lock and then calls the method, and ends once the lock is free again. No
 * other class touches Reactor, which may be absent.
 */
final class ReactorCalls {
  private static final Supplier<CoroutineBridge> COROUTINES =
      SingletonSupplier.of(() -> CoroutineBridge.find().orElseThrow());

  private interface Source {
    @Nullable Object get() throws Throwable;
  }

  private ReactorCalls() {}

  static Object mono(Call call, AsyncHold.Threads threads) {
    return locked(call, threads).singleOrEmpty();
  }

  static Object flux(Call call, AsyncHold.Threads threads) {
    return locked(call, threads);
  }

  private static Flux<Object> locked(Call call, AsyncHold.Threads threads) {
    String key;
    try {
      key = call.key();
    } catch (IllegalArgumentException e) {
      return Flux.error(e);
    }
    return Flux.defer(() -> subscription(call, key, new AsyncHold(threads)));
  }

  // The release after a cancellation has nobody to report to, and does not fail.
  @SuppressWarnings("FutureReturnValueIgnored")
  private static Flux<Object> subscription(Call call, String key, AsyncHold hold) {
    return Mono.<Supplier<Flux<Object>>>create(
            sink ->
                hold.start(
                    call,
                    key,
                    Schedulers::onSchedule,
                    lease -> sink.success(() -> work(call, hold, lease)),
                    refusal -> sink.success(() -> refuse(call, refusal))))
        .flatMapMany(Supplier::get)
        .doFinally(
            signal -> {
              if (signal == SignalType.CANCEL) {
                hold.cancel();
                hold.release(false);
              }
            });
  }

  private static Flux<Object> work(Call call, AsyncHold hold, Lease lease) {
    Flux<Object> work =
        call.locked().returns() == Returns.SUSPEND
            ? coroutine(call, hold, lease)
            : fluxOf(call::proceedElsewhere);
    return work.onErrorResume(failure -> release(hold, false).then(Mono.error(failure)))
        .concatWith(release(hold, true).then(Mono.empty()));
  }

  /** After a loss has cancelled the coroutine, the release fails the call. */
  private static Flux<Object> coroutine(Call call, AsyncHold hold, Lease lease) {
    CoroutineBridge.Binding binding = COROUTINES.get().bind(lease, call.continuation());
    hold.beforeRelease(binding::cancelledWorkEnded);
    Flux<Object> work = fluxOf(() -> call.proceedWith(binding.continuation()));
    return call.locked().throwsOnLoss()
        ? work.takeUntilOther(Mono.create(lost -> lease.onLost(() -> lost.success(lease))))
        : work;
  }

  private static Mono<Void> release(AsyncHold hold, boolean succeeded) {
    return Mono.fromFuture(() -> hold.release(succeeded), true);
  }

  private static Flux<Object> refuse(Call call, Throwable refusal) {
    return refusal instanceof LockBusyException busy
        ? fluxOf(() -> call.skip(busy))
        : Flux.error(refusal);
  }

  private static Flux<Object> fluxOf(Source source) {
    try {
      Object value = source.get();
      return Flux.from(
          value instanceof Publisher<?> publisher ? publisher : Mono.justOrEmpty(value));
    } catch (Throwable e) {
      return Flux.error(e);
    }
  }
}
