package dev.soloist.servers;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Bounded waits, generous enough for a heavily loaded machine. */
final class Wait {
  static final Duration LIMIT = Duration.ofSeconds(90);

  private Wait() {}

  /** Polls until the condition is true. A condition that throws is not true yet. */
  static void until(Callable<Boolean> condition, Supplier<String> failure) {
    long started = System.nanoTime();
    for (long pause = 10; ; pause = Math.min(pause * 2, 100)) {
      Exception last = null;
      try {
        if (condition.call()) {
          return;
        }
      } catch (InterruptedException e) {
        throw interrupted(e);
      } catch (Exception e) {
        last = e;
      }
      if (System.nanoTime() - started > LIMIT.toNanos()) {
        throw new IllegalStateException(
            "After " + LIMIT.toSeconds() + " s, " + failure.get(), last);
      }
      try {
        Thread.sleep(pause);
      } catch (InterruptedException e) {
        throw interrupted(e);
      }
    }
  }

  /** Returns whether the process ended in time. Clean-up must also work when interrupted. */
  static boolean forExit(Process process) {
    boolean interrupted = Thread.interrupted();
    try {
      return process.waitFor(LIMIT.toSeconds(), TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      interrupted = true;
      return false;
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  static IllegalStateException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new IllegalStateException("Interrupted while waiting for a server", cause);
  }
}
