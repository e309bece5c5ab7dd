package dev.soloist.file;

import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * Lines up a store's threads by the file that they need, so that one at a time polls for it and
 * none is starved by its neighbours. Safety never rests on this.
 */
final class ThreadQueues {
  private record Line(ReentrantLock head, int threads) {}

  private final Map<Path, Line> lines = new ConcurrentHashMap<>();

  <T> T inTurn(Path file, Deadline deadline, Supplier<T> work) {
    ReentrantLock head =
        lines
            .merge(
                file,
                new Line(new ReentrantLock(true), 1),
                (line, one) -> new Line(line.head(), line.threads() + 1))
            .head();
    try {
      deadline.lock(head, file);
      try {
        return work.get();
      } finally {
        head.unlock();
      }
    } finally {
      lines.computeIfPresent(
          file, (key, line) -> line.threads() == 1 ? null : new Line(head, line.threads() - 1));
    }
  }
}
