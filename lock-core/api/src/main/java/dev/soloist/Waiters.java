package dev.soloist;

import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * The threads that wait for a name, which share one watch on the store. A hint wakes only the first
 * of them, and the rest only if its answer leaves them a chance. Otherwise n waiters would cost n
 * calls for each of n releases.
 */
final class Waiters {

  /** One waiting thread, woken through its signal. */
  record Place(String name, Semaphore signal, Line line) {

    /** Asks the store, on behalf of the whole line if a hint has come. */
    AcquireResult ask(LockMode mode, Supplier<AcquireResult> store) {
      if (!line.hinted.getAndSet(false)) {
        return store.get();
      }
      boolean wakeOthers = true;
      try {
        AcquireResult result = store.get();
        if (result instanceof AcquireResult.Granted) {
          wakeOthers = mode.kind() == LockMode.Kind.SHARED;
          if (mode.kind() == LockMode.Kind.PERMITS) {
            // There may be another permit: leaving hands the hint to the next in line.
            line.hinted.set(true);
          }
        } else if (result instanceof AcquireResult.Busy busy) {
          wakeOthers = !shutsOutAll(busy, mode);
        }
        return result;
      } finally {
        if (wakeOthers) {
          line.signals.stream().filter(other -> !other.equals(signal)).forEach(Semaphore::release);
        }
      }
    }

    /** Where the store keeps a line of its own, the turn may be any waiter's. */
    private static boolean shutsOutAll(AcquireResult.Busy busy, LockMode asked) {
      Holder holder = busy.holder();
      return !busy.queued()
          && holder != null
          && (holder.mode().equals(LockMode.EXCLUSIVE) || holder.mode().equals(asked));
    }
  }

  private static final class Line {
    final Queue<Semaphore> signals = new ConcurrentLinkedQueue<>();

    /** Set from a hint until some waiter starts to ask. */
    final AtomicBoolean hinted = new AtomicBoolean();

    LockStore.Watch watch = () -> {};

    void hint() {
      hinted.set(true);
      wakeFirst();
    }

    void wakeFirst() {
      Semaphore first = signals.peek();
      if (first != null) {
        first.release();
      }
    }
  }

  private final LockStore store;
  private final Map<String, Line> lines = new ConcurrentHashMap<>();

  Waiters(LockStore store) {
    this.store = store;
  }

  Place join(String name) {
    Semaphore signal = new Semaphore(0);
    Line joined =
        lines.compute(
            name,
            (key, old) -> {
              Line line = old == null ? new Line() : old;
              line.signals.add(signal);
              if (old == null) {
                line.watch = store.watch(name, line::hint);
              }
              return line;
            });
    return new Place(name, signal, joined);
  }

  void leave(Place place) {
    lines.computeIfPresent(
        place.name(),
        (key, line) -> {
          line.signals.remove(place.signal());
          if (line.signals.isEmpty()) {
            Events.shielded("Closing a watch", line.watch::close);
            return null;
          }
          if (line.hinted.get()) {
            line.wakeFirst();
          }
          return line;
        });
  }

  void wake(String name) {
    Line line = lines.get(name);
    if (line != null) {
      line.hint();
    }
  }

  void wakeAll() {
    lines.values().forEach(line -> line.signals.forEach(Semaphore::release));
  }
}
