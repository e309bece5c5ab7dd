package dev.soloist.file;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A place in the queue for a {@link DirectoryMutex}, across processes.
 *
 * <p>The place is the directory that the waiter will rename to the mutex's path. Its name sorts by
 * priority and then by arrival, and only the first waiter tries the rename. Exclusion never rests
 * on the order, so processes that ignore it can share the folder.
 */
final class MutexWaiter implements AutoCloseable {
  /** Part of the stored format. */
  private static final String PREFIX = "ticket-";

  private static final Pattern PLACE = Pattern.compile("\\d-\\d{18}-.*");
  private static final char AFTER_PROCESS = '#';
  private static final Duration ABANDONED_AFTER = Duration.ofHours(1);

  private final Path mutex;
  private final Path directory;
  private final String owner;
  private final Duration stallLimit;

  /** When each predecessor was first seen to leave the mutex free although it was next. */
  private final Map<Path, Long> idleSince = new HashMap<>();

  private @Nullable Path predecessor;
  private boolean taken;

  private MutexWaiter(Path mutex, Priority priority, long number, Duration stallLimit) {
    UUID id = UUID.randomUUID();
    this.mutex = mutex;
    this.directory =
        mutex.resolveSibling(
            String.format(
                Locale.ROOT,
                "%s%d-%018d-%s",
                prefixOf(mutex),
                priority == Priority.HIGH ? 0 : 1,
                number,
                id));
    this.owner = ProcessProbe.SYSTEM.self() + AFTER_PROCESS + id;
    this.stallLimit = stallLimit;
  }

  /** Joins the queue. A predecessor may leave the mutex free for {@code stallLimit}. */
  static MutexWaiter join(Path mutex, Priority priority, Duration stallLimit) throws IOException {
    int start = prefixOf(mutex).length() + "0-".length();
    long last =
        queueOf(mutex).stream()
            .mapToLong(place -> Long.parseLong(nameOf(place), start, start + 18, 10))
            .max()
            .orElse(0);
    MutexWaiter waiter = new MutexWaiter(mutex, priority, last + 1, stallLimit);
    waiter.enter();
    return waiter;
  }

  /** Returns the name of the subdirectory that stands for this waiter. */
  String owner() {
    return owner;
  }

  /** Takes the mutex if it is free and nobody is ahead. */
  boolean tryTake() throws IOException {
    List<Path> queue = queueOf(mutex);
    predecessor = queue.isEmpty() || queue.get(0).equals(directory) ? null : queue.get(0);
    if (!queue.contains(directory)) {
      // Another waiter took this one for stalled. It keeps its number.
      enter();
    } else if (predecessor == null) {
      try {
        Files.move(directory, mutex, ATOMIC_MOVE);
        taken = true;
      } catch (FileSystemException occupied) {
        // Java has no exception of its own for a target that is not empty.
      }
    }
    return taken;
  }

  /** Called while the mutex is free: drops the first waiter if it is dead, or does not take it. */
  void dropStalledPredecessor() throws IOException {
    Path first = predecessor;
    if (first == null) {
      return;
    }
    long idle = System.nanoTime() - idleSince.computeIfAbsent(first, key -> System.nanoTime());
    if (idle >= stallLimit.toNanos()
        || Disk.list(first).stream().anyMatch(o -> livenessOf(o) == ProcessProbe.Liveness.DEAD)) {
      drop(first);
      idleSince.remove(first);
    }
  }

  @Override
  public void close() throws IOException {
    if (!taken) {
      Disk.removeWithEntries(directory);
    }
  }

  /** Removes the directories of processes that died while they waited. */
  static void sweep(Path folder, Instant now) throws IOException {
    for (Path entry : Disk.list(folder)) {
      try {
        if (nameOf(entry).startsWith(PREFIX)
            && Files.getLastModifiedTime(entry).toInstant().isBefore(now.minus(ABANDONED_AFTER))) {
          drop(entry);
        }
      } catch (NoSuchFileException e) {
        // Its owner has used it meanwhile.
      }
    }
  }

  /** Probes the process that an owner's subdirectory names. */
  static ProcessProbe.Liveness livenessOf(Path owner) {
    String name = nameOf(owner);
    return ProcessProbe.SYSTEM.probe(name.substring(0, Math.max(name.indexOf(AFTER_PROCESS), 0)));
  }

  private void enter() throws IOException {
    Files.createDirectory(directory);
    try {
      Files.createDirectory(directory.resolve(owner));
    } catch (NoSuchFileException e) {
      // Dropped already. The next try enters again.
    }
  }

  private static void drop(Path place) throws IOException {
    try {
      // Emptied in place, it could still be renamed onto the mutex by a frozen waiter.
      Path aside = place.resolveSibling(PREFIX + UUID.randomUUID());
      Disk.removeWithEntries(Files.move(place, aside, ATOMIC_MOVE));
    } catch (NoSuchFileException e) {
      // It has left the queue meanwhile.
    }
  }

  private static List<Path> queueOf(Path mutex) throws IOException {
    String prefix = prefixOf(mutex);
    return Disk.list(requireNonNull(mutex.getParent())).stream()
        .filter(entry -> nameOf(entry).startsWith(prefix))
        .filter(entry -> PLACE.matcher(nameOf(entry).substring(prefix.length())).matches())
        .sorted()
        .toList();
  }

  private static String prefixOf(Path mutex) {
    return PREFIX + nameOf(mutex) + "-";
  }

  private static String nameOf(Path path) {
    return String.valueOf(path.getFileName());
  }
}
