package dev.soloist.file;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** A step that keeps a name's mutex until it is closed, so that other steps line up behind it. */
final class StalledStep implements AutoCloseable {
  private final CompletableFuture<Boolean> resumed = new CompletableFuture<>();
  private final FutureTask<Boolean> thread;

  /** Starts the step. Its thread goes on to {@code next} without a pause. */
  StalledStep(FolderStore store, String name, Runnable next) throws Exception {
    CompletableFuture<Boolean> inside = new CompletableFuture<>();
    thread =
        new FutureTask<>(
            () -> {
              store.update(name, (ledger, now) -> inside.complete(true) && resumed.join());
              next.run();
              return true;
            });
    new Thread(thread).start();
    inside.get();
  }

  /** Starts a call on a thread of its own, and returns once that waits for the mutex. */
  <T> FutureTask<T> queue(Callable<T> call) {
    FutureTask<T> task = new FutureTask<>(call);
    Thread waiter = new Thread(task);
    waiter.start();
    await()
        .atMost(Steps.PATIENCE)
        .pollInterval(Duration.ofMillis(5))
        .until(() -> waiter.getState() == Thread.State.TIMED_WAITING);
    return task;
  }

  @Override
  public void close() throws ExecutionException, InterruptedException {
    resumed.complete(true);
    thread.get();
  }
}
