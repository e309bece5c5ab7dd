package dev.soloist.internal.acquire;

import dev.soloist.Lease;
import dev.soloist.internal.support.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * The asynchronous acquire of a locker that only has the blocking one, such as a user's wrapper.
 */
public final class ThreadPerRequest {
  private ThreadPerRequest() {}

  // The callback cannot fail.
  @SuppressWarnings("FutureReturnValueIgnored")
  public static CompletableFuture<Lease> start(Supplier<Lease> acquire) {
    CompletableFuture<Lease> result = new CompletableFuture<>();
    Thread thread =
        Threads.daemon(
            "request",
            () -> {
              try {
                Lease lease = acquire.get();
                if (!result.complete(lease)) {
                  lease.close();
                }
              } catch (RuntimeException | Error e) {
                result.completeExceptionally(e);
              }
            });
    thread.start();
    result.whenComplete(
        (lease, failure) -> {
          if (failure != null && !Thread.currentThread().equals(thread)) {
            thread.interrupt();
          }
        });
    return result;
  }
}
