package dev.soloist.file;

import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * Queues a store's threads by the mutex that they need, so that one of each priority polls for it
 * and none is starved by its neighbours. Safety never rests on this.
 */
final class ThreadQueues {
  private record Key(Path mutex, Priority priority) {}

  private record Queue(ReentrantLock lock, int threads) {}

  private final Map<Key, Queue> queues = new ConcurrentHashMap<>();

  <T> T run(Path mutex, Priority priority, Deadline deadline, Supplier<T> work) {
    Key key = new Key(mutex, priority);
    ReentrantLock lock =
        queues
            .merge(
                key,
                new Queue(new ReentrantLock(true), 1),
                (queue, one) -> new Queue(queue.lock(), queue.threads() + 1))
            .lock();
    try {
      deadline.lock(lock, mutex);
      try {
        return work.get();
      } finally {
        lock.unlock();
      }
    } finally {
      queues.computeIfPresent(
          key, (same, queue) -> queue.threads() == 1 ? null : new Queue(lock, queue.threads() - 1));
    }
  }
}
