package dev.soloist.file;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

/**
 * A mutex made of directories, for file systems without locks, that is safe to break at any moment.
 *
 * <p>The mutex is taken by atomically renaming a directory to the mutex's path. That directory
 * holds one uniquely named subdirectory, which names the owner, so the rename fails while another
 * owner is there. Every change is then a rename out of or into the owner's subdirectory. Once
 * someone has removed that, the owner can change nothing more, even if it was only frozen and wakes
 * up in the middle of its step.
 */
final class DirectoryMutex implements AutoCloseable {
  private static final Duration UNKNOWN_OWNER_LIMIT = Duration.ofSeconds(2);

  private final Path mutex;
  private final Path ownerDirectory;

  private DirectoryMutex(Path mutex, String owner) {
    this.mutex = mutex;
    this.ownerDirectory = mutex.resolve(owner);
  }

  /**
   * Takes the mutex after those who are ahead in its queue. It is taken away from a dead owner at
   * once, and from any other that has been seen with it for {@code stallLimit}, or for 2 s if that
   * is less and the owner is not known to be alive.
   */
  static DirectoryMutex take(Path mutex, Priority priority, Duration stallLimit, Deadline deadline)
      throws IOException {
    try (MutexWaiter waiter = MutexWaiter.join(mutex, priority, stallLimit.dividedBy(4))) {
      Path watched = null;
      long watchedSince = 0;
      while (!waiter.tryTake()) {
        Path owner = Disk.list(mutex).stream().findFirst().orElse(null);
        if (!Objects.equals(owner, watched)) {
          watched = owner;
          watchedSince = System.nanoTime();
        }
        if (owner == null) {
          Disk.removeIfEmpty(mutex);
          waiter.dropStalledPredecessor();
        } else if (System.nanoTime() - watchedSince >= limitOf(owner, stallLimit).toNanos()) {
          Disk.removeWithEntries(owner);
        }
        deadline.pause(mutex);
      }
      return new DirectoryMutex(mutex, waiter.owner());
    }
  }

  private static Duration limitOf(Path owner, Duration stallLimit) {
    return switch (MutexWaiter.livenessOf(owner)) {
      case DEAD -> Duration.ZERO;
      case ALIVE -> stallLimit;
      case UNKNOWN -> Collections.min(List.of(stallLimit, UNKNOWN_OWNER_LIMIT));
    };
  }

  /** Replaces the file, unless the mutex was taken away. */
  void replace(Path file, String text) throws IOException {
    Disk.replace(file, ownerDirectory.resolve("draft"), text);
  }

  /** Removes the file, unless the mutex was taken away. */
  void remove(Path file) throws IOException {
    Files.move(file, ownerDirectory.resolve("removed"), ATOMIC_MOVE);
    Disk.syncFolderOf(file);
  }

  boolean wasTakenAway() {
    return Files.notExists(ownerDirectory);
  }

  @Override
  public void close() {
    try {
      Disk.removeWithEntries(ownerDirectory);
      Disk.removeIfEmpty(mutex);
    } catch (IOException e) {
      // The step has taken effect and must be reported so. The next caller breaks the mutex.
      System.getLogger(DirectoryMutex.class.getName())
          .log(
              System.Logger.Level.WARNING,
              "Could not leave " + Messages.path(mutex),
              Messages.cause(e));
    }
  }
}
