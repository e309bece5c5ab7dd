package dev.soloist.spring.aop;

import dev.soloist.Lease;
import dev.soloist.LockBusyException;
import java.lang.System.Logger.Level;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Calls whose work begins and ends on this thread, and which can therefore be reentrant. */
final class BlockingCalls {
  private static final System.Logger LOG = System.getLogger("dev.soloist");

  private interface Work {
    @Nullable Object run() throws Throwable;
  }

  private BlockingCalls() {}

  static @Nullable Object value(Call call) throws Throwable {
    Object result = locked(call, call.invocation()::proceed);
    if (result != null
        && call.locked().method().getReturnType() == Object.class
        && Returns.isDeferred(result.getClass())) {
      LOG.log(
          Level.WARNING,
          LockedMethod.name(call.locked().method())
              + " returned a "
              + result.getClass().getName()
              + ", whose work is not locked. Declare that return type.");
    }
    return result;
  }

  /** For {@code @Async}, whose thread would wait for the future in any case. */
  static Future<?> future(Call call) throws Throwable {
    Object result = locked(call, () -> await(call.invocation().proceed()));
    return result instanceof Future<?> future ? future : CompletableFuture.completedFuture(result);
  }

  private static @Nullable Object await(@Nullable Object result) throws Throwable {
    if (result instanceof Future<?> future) {
      try {
        future.get();
      } catch (InterruptedException e) {
        future.cancel(true);
        Thread.currentThread().interrupt();
        throw e;
      }
    }
    return result;
  }

  private static @Nullable Object locked(Call call, Work work) throws Throwable {
    Lease lease;
    try {
      lease = call.acquire();
    } catch (LockBusyException busy) {
      return call.skip(busy);
    }
    LockedMethod locked = call.locked();
    boolean adopted = false;
    try {
      adopted = !locked.reader() && Transactions.adopt(lease, locked.throwsOnLoss());
      Object result;
      try (Lease.Scope scope = lease.enter()) {
        result = work.run();
      }
      if (!adopted || lease.isLost()) {
        lease.complete();
      }
      return result;
    } finally {
      if (!adopted) {
        lease.close();
      }
    }
  }
}
