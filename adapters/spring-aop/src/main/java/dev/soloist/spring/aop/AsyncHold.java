package dev.soloist.spring.aop;

import dev.soloist.Lease;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.task.TaskDecorator;
import org.springframework.util.function.SingletonSupplier;

/**
 * A lock around work that outlives the call. Asking and releasing block, so neither happens on the
 * caller's thread or on the one that ends the work. It is never reentrant: the thread that took it
 * goes on to serve other calls.
 */
final class AsyncHold {
  private final Threads threads;

  /** Done when the work's first, synchronous part is over; no release may come before that. */
  private final CompletableFuture<Optional<Lease>> launched = new CompletableFuture<>();

  private @Nullable Thread asking;
  private volatile boolean cancelled;

  AsyncHold(Threads threads) {
    this.threads = threads;
  }

  /**
   * Asks for the lock and calls one of the callbacks, unless cancelled first.
   *
   * @param context carries the caller's thread-locals over
   */
  void start(
      Call call,
      String key,
      UnaryOperator<Runnable> context,
      Runnable work,
      Consumer<Throwable> refused) {
    threads.ask(context.apply(() -> run(call, key, work, refused)));
  }

  private void run(Call call, String key, Runnable work, Consumer<Throwable> refused) {
    Lease lease;
    try {
      lease = acquire(call, key);
    } catch (RuntimeException | Error e) {
      launched.complete(Optional.empty());
      if (!cancelled) {
        refused.accept(e);
      }
      return;
    }
    try (Lease.Scope scope = lease.enter()) {
      if (cancelled) {
        lease.close();
      } else {
        work.run();
      }
    } finally {
      launched.complete(Optional.of(lease));
    }
  }

  private Lease acquire(Call call, String key) {
    synchronized (this) {
      if (cancelled) {
        throw new CancellationException();
      }
      asking = Thread.currentThread();
    }
    try {
      return call.acquire(key, false);
    } finally {
      synchronized (this) {
        asking = null;
      }
    }
  }

  /** Ends a wait, and keeps the work from starting. Work that has started keeps the lock. */
  synchronized void cancel() {
    cancelled = true;
    if (asking != null) {
      asking.interrupt();
    }
  }

  /** Releases the lock. After work that succeeded, the result fails as the loss policy says. */
  CompletableFuture<Void> release(boolean succeeded) {
    return launched.thenAcceptAsync(
        lease -> lease.ifPresent(succeeded ? Lease::complete : Lease::close), threads.releasers);
  }

  /** Two pools, so that calls that wait for a lock cannot hold up its release. Idle, both empty. */
  static final class Threads {
    private static final int MAX_ASKING = 200;
    private static final int IDLE_SECONDS = 5;

    private final Supplier<TaskDecorator> decorator;
    private final ThreadPoolExecutor askers =
        new ThreadPoolExecutor(
            MAX_ASKING,
            MAX_ASKING,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            daemons("soloist-call"));
    private final Executor releasers =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            daemons("soloist-call-end"));

    Threads(BeanFactory beans) {
      askers.allowCoreThreadTimeOut(true);
      decorator =
          SingletonSupplier.of(
              () -> beans.getBeanProvider(TaskDecorator.class).getIfUnique(() -> task -> task));
    }

    private void ask(Runnable task) {
      askers.execute(decorator.get().decorate(task));
    }

    /** They inherit no thread-locals, which would belong to whichever caller came first. */
    private static ThreadFactory daemons(String name) {
      return body -> {
        Thread thread = new Thread(null, body, name, 0, false);
        thread.setDaemon(true);
        return thread;
      };
    }
  }
}
