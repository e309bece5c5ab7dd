package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNull;

import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The caller's one future for a guarded task, which is a series of tasks on the real scheduler. */
final class ChainedFuture implements ScheduledFuture<@Nullable Object> {
  private final Consumer<ChainedFuture> onEnd;
  private volatile @Nullable ScheduledFuture<?> current;
  private volatile boolean cancelled;

  /** Launched firings, which are no links but are cancelled with them. */
  private final Queue<Future<?>> aside = new ConcurrentLinkedQueue<>();

  /** Set where cancelling stopped the next link, as the last one may then have ended normally. */
  private volatile boolean cutShort;

  ChainedFuture(Consumer<ChainedFuture> onEnd) {
    this.onEnd = onEnd;
  }

  /**
   * Schedules the next link, unless the chain is cancelled. The monitor keeps a link that runs at
   * once from adding its successor before it has been recorded itself.
   */
  synchronized void advance(Supplier<@Nullable ScheduledFuture<?>> link) {
    cutShort = cancelled;
    ScheduledFuture<?> next = cancelled ? null : link.get();
    if (next != null) {
      current = next;
    }
  }

  /** Advances from a link that would repeat by itself, and stops that one. */
  synchronized void replace(Supplier<@Nullable ScheduledFuture<?>> link) {
    ScheduledFuture<?> previous = current;
    advance(link);
    if (previous != null) {
      previous.cancel(false);
    }
  }

  void addAside(@Nullable Future<?> launched) {
    aside.removeIf(Future::isDone);
    if (launched != null) {
      aside.add(launched);
    }
  }

  boolean hasStarted() {
    return current != null;
  }

  /** Says that no link will follow. */
  void end() {
    onEnd.accept(this);
  }

  /** Returns whether the caller has cancelled, even if too late for the last link. */
  boolean isCalledOff() {
    return cancelled;
  }

  @Override
  public boolean cancel(boolean interrupt) {
    synchronized (this) {
      cancelled = true;
    }
    end();
    aside.forEach(launched -> launched.cancel(interrupt));
    // Outside the monitor: Spring holds a link's own monitor while it has us advance.
    ScheduledFuture<?> last = current;
    return (last != null && last.cancel(interrupt)) || cutShort;
  }

  @Override
  public boolean isCancelled() {
    return ask(Future::isCancelled) || cutShort;
  }

  @Override
  public boolean isDone() {
    return ask(Future::isDone);
  }

  /** A replaced link is done, but the chain is not. */
  private boolean ask(Predicate<Future<?>> question) {
    ScheduledFuture<?> link = link();
    return question.test(link) && isLast(link);
  }

  @Override
  public @Nullable Object get() throws InterruptedException, ExecutionException {
    while (true) {
      ScheduledFuture<?> link = link();
      try {
        Object result = link.get();
        if (isLast(link)) {
          return unlessCutShort(result);
        }
      } catch (CancellationException | ExecutionException e) {
        if (isLast(link)) {
          throw e;
        }
      }
    }
  }

  @Override
  public @Nullable Object get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    long start = System.nanoTime();
    while (true) {
      ScheduledFuture<?> link = link();
      try {
        Object result =
            link.get(unit.toNanos(timeout) - (System.nanoTime() - start), TimeUnit.NANOSECONDS);
        if (isLast(link)) {
          return unlessCutShort(result);
        }
      } catch (CancellationException | ExecutionException e) {
        if (isLast(link)) {
          throw e;
        }
      }
    }
  }

  @Override
  public long getDelay(TimeUnit unit) {
    return link().getDelay(unit);
  }

  @Override
  public int compareTo(Delayed other) {
    return equals(other)
        ? 0
        : Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
  }

  private @Nullable Object unlessCutShort(@Nullable Object result) {
    if (cutShort) {
      throw new CancellationException();
    }
    return result;
  }

  private boolean isLast(ScheduledFuture<?> link) {
    return link.equals(current);
  }

  private ScheduledFuture<?> link() {
    return requireNonNull(current);
  }
}
