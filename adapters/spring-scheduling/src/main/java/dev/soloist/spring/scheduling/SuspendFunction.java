package dev.soloist.spring.scheduling;

import dev.soloist.Lease;
import dev.soloist.spi.CoroutineBridge;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.reactivestreams.Publisher;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.KotlinDetector;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;

/** A bean's Kotlin {@code suspend} function, called with the lease in its coroutine context. */
record SuspendFunction(CoroutineBridge bridge, Object bean, Method method) {

  /** Returns empty for any other method, and without the libraries that the call needs. */
  static Optional<SuspendFunction> of(Object bean, Method method) {
    return KotlinDetector.isSuspendingFunction(method)
            && ClassUtils.isPresent(
                "kotlinx.coroutines.reactor.MonoKt", AopUtils.class.getClassLoader())
        ? CoroutineBridge.find().map(bridge -> new SuspendFunction(bridge, bean, method))
        : Optional.empty();
  }

  /**
   * One call.
   *
   * @param work runs the coroutine when it is subscribed to
   * @param ended completes when that is over, which after a cancellation is later than it says
   */
  record Call(Flux<?> work, CompletableFuture<Void> ended) {

    /** Returns the subscription's result, with its failure unwrapped, once the work has ended. */
    // The callbacks cannot fail.
    @SuppressWarnings("FutureReturnValueIgnored")
    CompletableFuture<?> endOf(CompletableFuture<?> result) {
      CompletableFuture<Boolean> end = new CompletableFuture<>();
      result.whenComplete(
          (value, failure) ->
              ended.thenRun(
                  () -> {
                    if (failure == null) {
                      end.complete(true);
                    } else {
                      end.completeExceptionally(failure);
                    }
                  }));
      return end;
    }
  }

  Call call(Lease lease, boolean cancelOnLoss, Object... arguments) {
    CoroutineBridge.Binding binding = bridge.bind(lease, null);
    Object[] all = Arrays.copyOf(arguments, arguments.length + 1);
    all[arguments.length] = binding.continuation();
    CompletableFuture<SignalType> last = new CompletableFuture<>();
    Flux<?> work = invoke(all).doFinally(last::complete);
    // Armed first, since subscribing returns only when the coroutine first suspends.
    Mono<Lease> lost = Mono.create(sink -> lease.onLost(() -> sink.success(lease)));
    return new Call(
        cancelOnLoss ? work.takeUntilOther(lost) : work,
        last.thenCompose(signal -> binding.cancelledWorkEnded()));
  }

  /** Spring turns the call into a publisher, whose coroutine has the continuation's context. */
  private Flux<?> invoke(Object[] arguments) {
    try {
      return Flux.from(
          (Publisher<?>) AopUtils.invokeJoinpointUsingReflection(bean, method, arguments));
    } catch (Throwable e) {
      return Flux.error(e);
    }
  }

  /** Blocks until the coroutine has ended, and cancels it when the lease is lost. */
  void run(Lease lease, Object... arguments) {
    Call call = call(lease, true, arguments);
    call.endOf(call.work().then().toFuture()).join();
  }
}
