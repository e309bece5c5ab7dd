package dev.soloist.simulation.jdk;

import dev.soloist.simulation.kernel.Node;
import dev.soloist.simulation.kernel.Scheduler;
import dev.soloist.simulation.kernel.Task;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The methods of a future that wait, or keep time. The rest are the JDK's own. */
@SuppressWarnings("FutureReturnValueIgnored") // The callbacks cannot fail.
public final class Futures {
  private Futures() {}

  @Replaces(CompletableFuture.class)
  public static <T> T join(CompletableFuture<T> future) {
    wokenBy(future).await(future::isDone, Scheduler.NEVER);
    return future.join();
  }

  @Replaces(Future.class)
  public static <T> T get(Future<T> future, long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    if (!future.isDone()
        && !wokenBy((CompletableFuture<T>) future)
            .awaitInterruptibly(future::isDone, unit.toNanos(timeout))) {
      throw new TimeoutException();
    }
    return future.get();
  }

  private static Task wokenBy(CompletableFuture<?> future) {
    Task task = Task.current();
    future.handle(
        (result, failure) -> {
          task.wake();
          return true;
        });
    return task;
  }

  @Replaces(CompletableFuture.class)
  public static <T> CompletableFuture<T> orTimeout(
      CompletableFuture<T> future, long timeout, TimeUnit unit) {
    Node node = Task.current().node();
    Scheduler.Event alarm =
        Scheduler.active()
            .after(
                unit.toNanos(timeout),
                () -> node.start(() -> future.completeExceptionally(new TimeoutException())));
    future.handle(
        (result, failure) -> {
          alarm.cancel();
          return true;
        });
    return future;
  }
}
