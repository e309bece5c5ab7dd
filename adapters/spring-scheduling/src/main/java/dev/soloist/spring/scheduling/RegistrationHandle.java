package dev.soloist.spring.scheduling;

import dev.soloist.jobs.JobRegistration;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/**
 * A schedule's registration, from before it exists until nothing more can be launched. That is
 * later than the end of its trigger, whose last firings may still be queued, deferred or retried.
 */
@SuppressWarnings("FutureReturnValueIgnored") // None of the stages can fail.
final class RegistrationHandle {
  /** Longer than the longest pause before a retry. */
  private static final Duration IDLE = Duration.ofHours(2);

  private final CompletableFuture<JobRegistration> registration = new CompletableFuture<>();
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
  private final AtomicInteger users = new AtomicInteger();
  private volatile boolean used;

  void open(JobRegistration registered) {
    registration.complete(registered);
    closed.thenRun(registered::close);
  }

  /** Waits for {@link #open}, since a firing can be launched before registering has returned. */
  <T> T use(Function<JobRegistration, T> action) {
    users.incrementAndGet();
    try {
      return action.apply(registration.join());
    } finally {
      used = true;
      users.decrementAndGet();
    }
  }

  void close() {
    closed.complete(true);
  }

  void onClose(Runnable action) {
    closed.thenRun(action);
  }

  void closeWhenIdle() {
    used = false;
    // Closing ends the copy too, and with it the timer.
    closed
        .copy()
        .completeOnTimeout(false, IDLE.toSeconds(), TimeUnit.SECONDS)
        .thenAccept(
            isClosed -> {
              if (!isClosed && (users.get() > 0 || used)) {
                closeWhenIdle();
              } else {
                close();
              }
            });
  }
}
