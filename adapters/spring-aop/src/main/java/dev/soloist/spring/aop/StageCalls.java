package dev.soloist.spring.aop;

import dev.soloist.LockBusyException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Calls that return a stage. The caller's stage completes once the lock is free again. */
// Every stage that is dropped here reports into the caller's.
@SuppressWarnings("FutureReturnValueIgnored")
final class StageCalls {
  private interface Source {
    @Nullable Object get() throws Throwable;
  }

  private StageCalls() {}

  static CompletableFuture<?> stage(Call call, AsyncHold.Threads threads) {
    CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
    AsyncHold hold = new AsyncHold(threads);
    // Also a time-out: nobody waits for work that has not started by then.
    result.whenComplete((value, failure) -> hold.cancel());
    try {
      hold.start(
          call,
          call.key(),
          UnaryOperator.identity(),
          lease -> work(call, hold, result),
          refusal -> refuse(call, refusal, result));
    } catch (RuntimeException e) {
      result.completeExceptionally(e);
    }
    return result;
  }

  private static void work(Call call, AsyncHold hold, CompletableFuture<@Nullable Object> result) {
    CompletionStage<?> work = stageOf(call::proceedElsewhere);
    work.whenComplete(
        (value, failure) ->
            hold.release(failure == null)
                .whenComplete(
                    (none, lost) -> settle(result, value, lost == null ? failure : lost)));
    result.whenComplete(
        (value, failure) -> {
          if (result.isCancelled()) {
            work.toCompletableFuture().cancel(true);
          }
        });
  }

  private static void refuse(
      Call call, Throwable refusal, CompletableFuture<@Nullable Object> result) {
    if (refusal instanceof LockBusyException busy) {
      stageOf(() -> call.skip(busy))
          .whenComplete((value, failure) -> settle(result, value, failure));
    } else {
      result.completeExceptionally(refusal);
    }
  }

  private static CompletionStage<?> stageOf(Source source) {
    try {
      Object value = source.get();
      return value instanceof CompletionStage<?> stage
          ? stage
          : CompletableFuture.completedFuture(value);
    } catch (Throwable e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private static void settle(
      CompletableFuture<@Nullable Object> result,
      @Nullable Object value,
      @Nullable Throwable failure) {
    if (failure == null) {
      result.complete(value);
    } else {
      result.completeExceptionally(failure);
    }
  }
}
