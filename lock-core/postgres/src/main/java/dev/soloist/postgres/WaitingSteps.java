package dev.soloist.postgres;

import java.util.Comparator;
import java.util.Iterator;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;

/** Steps that wait to be handed something, by their {@link Need} and then in order of arrival. */
final class WaitingSteps<T> {
  record Waiter<T>(Need need, long arrival, CompletableFuture<T> result) {}

  private final NavigableSet<Waiter<T>> waiters =
      new TreeSet<>(
          Comparator.<Waiter<T>>comparingInt(waiter -> waiter.need().rank())
              .thenComparingLong(Waiter::arrival));
  private long arrivals;

  synchronized Waiter<T> add(Need need) {
    Waiter<T> waiter = new Waiter<>(need, arrivals++, new CompletableFuture<>());
    waiters.add(waiter);
    return waiter;
  }

  /** Waits, through interrupts, until the step's time is up. */
  T await(Waiter<T> waiter, Config config, long start) {
    try {
      return Threads.await(
          waiter.result(), config.timeout().toNanos() - (System.nanoTime() - start));
    } catch (ExecutionException e) {
      throw Errors.ofConnect(config, Objects.requireNonNullElse(e.getCause(), e));
    } catch (TimeoutException e) {
      synchronized (this) {
        if (waiters.remove(waiter)) {
          throw Errors.noConnection(config);
        }
      }
      // It was served just now.
      return await(waiter, config, start);
    }
  }

  synchronized boolean isEmpty() {
    return waiters.isEmpty();
  }

  synchronized boolean anyNeeds(Predicate<Need> test) {
    return waiters.stream().map(Waiter::need).anyMatch(test);
  }

  /** Hands the value to the first step that it suits, and returns whether there was one. */
  synchronized boolean handOver(T value, Predicate<Need> suits) {
    for (Iterator<Waiter<T>> line = waiters.iterator(); line.hasNext(); ) {
      Waiter<T> waiter = line.next();
      if (suits.test(waiter.need())) {
        line.remove();
        return waiter.result().complete(value);
      }
    }
    return false;
  }

  synchronized void failAll(Throwable cause) {
    waiters.forEach(waiter -> waiter.result().completeExceptionally(cause));
    waiters.clear();
  }
}
