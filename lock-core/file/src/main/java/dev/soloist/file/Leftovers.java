package dev.soloist.file;

import dev.soloist.LockStoreException;
import java.time.Duration;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Names whose markers outlived their release because of a minimum hold. Nobody may ever ask for
 * them again, so later releases remove them in passing.
 */
final class Leftovers {
  /** More than a release can add, so that a backlog shrinks. */
  private static final int PER_RELEASE = 2;

  private record Leftover(String name, long dueNanos) {}

  private final Queue<Leftover> queue =
      new PriorityQueue<>((a, b) -> Long.signum(a.dueNanos() - b.dueNanos()));

  synchronized void add(String name, Duration keepFor) {
    // The extra second covers a file system's coarse clock.
    queue.add(new Leftover(name, System.nanoTime() + keepFor.plusSeconds(1).toNanos()));
  }

  void tidy(Consumer<String> sweep) {
    try {
      Stream.generate(this::nextDue).limit(PER_RELEASE).flatMap(Optional::stream).forEach(sweep);
    } catch (LockStoreException e) {
      // The release that this rides on has succeeded, and a later sweep finds the marker.
      System.getLogger(Leftovers.class.getName())
          .log(System.Logger.Level.DEBUG, "Could not remove a marker", e);
    }
  }

  private synchronized Optional<String> nextDue() {
    Leftover first = queue.peek();
    return first != null && first.dueNanos() - System.nanoTime() <= 0
        ? Optional.of(queue.remove().name())
        : Optional.empty();
  }
}
