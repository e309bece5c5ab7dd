package dev.soloist.internal.support;

import dev.soloist.LockStoreException;
import dev.soloist.spi.LockStore;
import java.time.Duration;
import java.util.function.Supplier;

/** How the engine calls a store. */
public final class StoreCalls {
  private StoreCalls() {}

  /**
   * Makes the call with the interrupt flag put aside, since clients fail at once on it, and turns
   * any failure into a {@link LockStoreException}.
   */
  public static <T> T call(LockStore store, Supplier<T> step) {
    boolean interrupted = Thread.interrupted();
    try {
      return step.get();
    } catch (LockStoreException e) {
      throw e;
    } catch (RuntimeException | LinkageError | VirtualMachineError e) {
      // Also when memory or stack ran out: the step may have happened, and must be seen through.
      throw new LockStoreException("The store " + store + " failed: " + e, e);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  public static void run(LockStore store, Runnable step) {
    call(
        store,
        () -> {
          step.run();
          return true;
        });
  }

  /** Rounds up to whole milliseconds, so that the store never counts less than the engine. */
  public static Duration millis(long nanos) {
    return nanos <= 0 ? Duration.ZERO : Duration.ofMillis((nanos - 1) / 1_000_000 + 1);
  }
}
