package dev.soloist.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.soloist.spi.Settings;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.UUID;

/**
 * A mutex made of folders, for file systems without locks, that is safe to break at any moment.
 *
 * <p>To take it, a process renames a ticket, which holds its own uniquely named desk, to the
 * mutex's path. That fails while another desk is there. Every change is then a rename out of or
 * into the desk. So once someone has removed a desk, its owner can change nothing more, even if it
 * was only frozen and wakes up in the middle of its step.
 */
final class Turn implements AutoCloseable {
  private static final String TICKET = "ticket-";
  private static final char AFTER_NOTE = '#';
  private static final Duration TICKET_LIFE = Duration.ofHours(1);

  private final Path mutex;
  private final Path desk;

  private Turn(Path mutex, String deskName) {
    this.mutex = mutex;
    this.desk = mutex.resolve(deskName);
  }

  /**
   * Takes the mutex. An owner that is dead is put out at once, and any other once it has been seen
   * there for the whole of {@code patience}.
   */
  static Turn take(Path mutex, ProcessProbe processes, Duration patience, Deadline deadline)
      throws IOException {
    String id = UUID.randomUUID().toString();
    String deskName = processes.self() + AFTER_NOTE + id;
    Path ticket = Files.createDirectory(mutex.resolveSibling(TICKET + id));
    try {
      Files.createDirectory(ticket.resolve(deskName));
      Path watched = null;
      long watchedSince = 0;
      while (true) {
        try {
          Files.move(ticket, mutex, ATOMIC_MOVE);
          return new Turn(mutex, deskName);
        } catch (NoSuchFileException e) {
          throw e;
        } catch (FileSystemException occupied) {
          // Java has no exception of its own for a target that is not empty.
          Path desk = Disk.list(mutex).stream().findFirst().orElse(null);
          if (!Objects.equals(desk, watched)) {
            watched = desk;
            watchedSince = System.nanoTime();
          }
          if (desk == null) {
            removeIfEmpty(mutex);
          } else if (System.nanoTime() - watchedSince >= patience.toNanos()
              || processes.probe(noteOf(desk)) == ProcessProbe.Liveness.DEAD) {
            clear(desk);
          }
        }
        deadline.pause(mutex);
      }
    } catch (IOException | RuntimeException e) {
      clear(ticket);
      throw e;
    }
  }

  /** Removes the tickets of processes that died while they waited. */
  static void sweepTickets(Path folder, Instant now) throws IOException {
    for (Path entry : Disk.list(folder)) {
      try {
        if (String.valueOf(entry.getFileName()).startsWith(TICKET)
            && Files.getLastModifiedTime(entry).toInstant().isBefore(now.minus(TICKET_LIFE))) {
          // Emptied in place, a ticket could still be renamed onto the mutex by a frozen owner.
          clear(Files.move(entry, entry.resolveSibling(TICKET + UUID.randomUUID()), ATOMIC_MOVE));
        }
      } catch (NoSuchFileException e) {
        // Its owner has used it meanwhile.
      }
    }
  }

  /** Replaces the file, unless the turn was taken away. */
  void replace(Path file, String text) throws IOException {
    Disk.replace(file, desk.resolve("draft"), text);
  }

  /** Removes the file, unless the turn was taken away. */
  void remove(Path file) throws IOException {
    Files.move(file, desk.resolve("removed"), ATOMIC_MOVE);
    Disk.syncFolderOf(file);
  }

  boolean wasTakenAway() {
    return Files.notExists(desk);
  }

  @Override
  public void close() {
    try {
      clear(desk);
      removeIfEmpty(mutex);
    } catch (IOException e) {
      // The step has taken effect and must be reported so. The next caller breaks the mutex.
      System.getLogger(Turn.class.getName())
          .log(
              System.Logger.Level.WARNING,
              "Could not leave " + Settings.printable(mutex.toString()),
              e);
    }
  }

  private static String noteOf(Path desk) {
    String name = String.valueOf(desk.getFileName());
    return name.substring(0, Math.max(name.indexOf(AFTER_NOTE), 0));
  }

  /** Removes a desk or ticket with what is in it, unless its owner adds to it meanwhile. */
  private static void clear(Path folder) throws IOException {
    if (Files.isDirectory(folder, NOFOLLOW_LINKS)) {
      for (Path entry : Disk.list(folder)) {
        removeIfEmpty(entry);
      }
    }
    removeIfEmpty(folder);
  }

  private static void removeIfEmpty(Path path) throws IOException {
    try {
      Files.deleteIfExists(path);
    } catch (DirectoryNotEmptyException e) {
      // Someone is using it.
    }
  }
}
