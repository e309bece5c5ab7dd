package dev.soloist.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The kernel's exclusive lock on a whole file.
 *
 * <p>POSIX gives such a lock to the process, and drops it when the process closes <em>any</em>
 * descriptor of the file. So a JVM must never open a lock file twice, whatever the class loader and
 * however the path is spelled. The JDK keeps one table of the locks in a JVM, by inode, and that
 * table serves as the registry: before a lock file is opened, a byte that stands for its name is
 * locked in the folder's guard file. That lock is shared, so other processes never notice it, and
 * it does not matter when the kernel drops it.
 */
final class KernelLock implements AutoCloseable {
  /** The garbage collector would close a forgotten channel at a moment when no guard covers it. */
  private static final Set<KernelLock> HELD = ConcurrentHashMap.newKeySet();

  /** Channels that cannot be closed yet, since code that holds no guard has locked their file. */
  private static final Map<Path, AsynchronousFileChannel> STRANDED = new ConcurrentHashMap<>();

  private final Path file;
  private final @Nullable Object inode;
  private final AsynchronousFileChannel guard;
  private final AsynchronousFileChannel channel;

  private KernelLock(Path file, AsynchronousFileChannel guard, AsynchronousFileChannel channel)
      throws IOException {
    this.file = file;
    this.inode = inodeOf(file);
    this.guard = guard;
    this.channel = channel;
  }

  /** Locks the file, which is made if need be; returns null if anyone has it, in this JVM too. */
  static @Nullable KernelLock tryLock(Path file, Path guardFile) throws IOException {
    AsynchronousFileChannel guard = open(guardFile);
    AsynchronousFileChannel channel = null;
    KernelLock lock = null;
    try {
      if (guard.tryLock(FileNames.hash(String.valueOf(file.getFileName())), 1, true) == null) {
        throw new FileSystemException(guardFile.toString(), null, "another program has locked it");
      }
      channel = STRANDED.remove(file);
      if (channel != null) {
        // The path may name another file by now. This throws for as long as closing is unsafe.
        channel.tryLock();
        channel.close();
      }
      channel = open(file);
      if (channel.tryLock() != null) {
        lock = new KernelLock(file, guard, channel);
        HELD.add(lock);
      }
      return lock;
    } catch (OverlappingFileLockException e) {
      if (channel != null) {
        STRANDED.put(file, channel);
        channel = null;
      }
      return null;
    } finally {
      if (lock == null) {
        closeInOrder(channel, guard);
      }
    }
  }

  /** Runs an action that closes a descriptor of a lock file, unless this JVM has that locked. */
  static void ifNotHeldHere(String fileName, Path guardFile, Runnable action) throws IOException {
    try (AsynchronousFileChannel guard = open(guardFile)) {
      if (guard.tryLock(FileNames.hash(fileName), 1, true) != null) {
        action.run();
      }
    } catch (OverlappingFileLockException expected) {
      // It has.
    }
  }

  /** Returns whether the path still names the locked file. If not, others can take its lock. */
  boolean isIntact() throws IOException {
    return names(file, inode);
  }

  static boolean names(Path file, @Nullable Object inode) throws IOException {
    try {
      return Objects.equals(inode, inodeOf(file));
    } catch (NoSuchFileException e) {
      return false;
    }
  }

  @Override
  public void close() throws IOException {
    if (HELD.remove(this)) {
      closeInOrder(channel, guard);
    }
  }

  private static void closeInOrder(
      @Nullable AsynchronousFileChannel channel, AsynchronousFileChannel guard) throws IOException {
    try (guard) {
      if (channel != null) {
        channel.close();
      }
    }
  }

  /** Unlike a {@code FileChannel}, this kind is never closed by an interrupt. */
  private static AsynchronousFileChannel open(Path file) throws IOException {
    return AsynchronousFileChannel.open(file, CREATE, READ, WRITE, NOFOLLOW_LINKS);
  }

  private static @Nullable Object inodeOf(Path file) throws IOException {
    return Files.readAttributes(file, BasicFileAttributes.class).fileKey();
  }
}
