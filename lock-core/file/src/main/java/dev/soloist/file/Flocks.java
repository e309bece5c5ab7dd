package dev.soloist.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.soloist.LockMode;
import dev.soloist.LockStoreException;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The {@code flock(2)} locks of one folder, which other programs see.
 *
 * <p>Closing any descriptor of a file drops this process's {@link KernelLock} on it, which may be
 * another reader's. So a descriptor is unlocked at once, but stays open, and is used again, until
 * nothing in this JVM has that lock.
 */
final class Flocks {
  /** Those on which Linux turns the lock into a byte-range lock, which our own would block. */
  private static final Pattern REMOTE = Pattern.compile("nfs.*|cifs|smb.*");

  /** Unlocked descriptors that could not be closed yet. Guarded by itself. */
  private static final Map<Path, List<Descriptor>> IDLE = new HashMap<>();

  private record Descriptor(LibC.OpenFile open, @Nullable Object inode) {}

  private final Folder folder;
  private final Path guardFile;
  private final LibC libC;
  private volatile boolean checked;

  Flocks(Folder folder, Path guardFile) {
    this.folder = folder;
    this.guardFile = guardFile;
    if (!System.getProperty("os.name", "").equals("Linux")) {
      // On macOS and the BSDs, it would block this store's own fcntl lock.
      throw new IllegalArgumentException("flock=true works only on Linux; remove it");
    }
    try {
      libC = new LibC();
    } catch (LinkageError e) {
      throw new IllegalArgumentException(
          "flock=true needs JNA. Add the dependency net.java.dev.jna:jna. If it is there, set"
              + " -Djna.tmpdir to a folder that is writable and not mounted noexec",
          e);
    }
  }

  void checkFileSystem() throws IOException {
    if (!checked && REMOTE.matcher(folder.fileSystem()).matches()) {
      throw LockStoreException.refused(
          "flock=true does not work on " + folder.fileSystem() + ". Use a folder on a local disk.",
          null);
    }
    checked = true;
  }

  /** Returns null if a program's lock is in the way. Only called under the name's mutex. */
  @Nullable Held tryLock(String name, LockMode mode) throws IOException {
    checkFileSystem();
    Path file = fileOf(name);
    Held held = new Held(file, open(file));
    boolean locked = false;
    try {
      // A script may have deleted the file as it let go.
      locked = held.descriptor.open().tryLock(mode.limit() == 1) && held.isIntact();
      return locked ? held : null;
    } finally {
      if (!locked) {
        held.close();
      }
    }
  }

  /** Closes the name's unlocked descriptors, if that is safe now. */
  void closeIdle(String name) throws IOException {
    closeIdle(fileOf(name));
  }

  private void closeIdle(Path file) throws IOException {
    // In lower case, since the file system may not tell Billing.lock from billing.lock.
    KernelLock.ifNotHeldHere(
        String.valueOf(file.getFileName()).toLowerCase(Locale.ROOT),
        guardFile,
        () -> {
          synchronized (IDLE) {
            IDLE.getOrDefault(file, List.of()).forEach(idle -> idle.open().close());
            IDLE.remove(file);
          }
        });
  }

  private Path fileOf(String name) {
    return folder.path().resolve(FileNames.spelledOut(name) + ".lock");
  }

  private Descriptor open(Path file) throws IOException {
    try {
      Files.createFile(file);
    } catch (FileAlreadyExistsException expected) {
      // Then it has not been opened, which would drop a lock.
    }
    BasicFileAttributes found =
        Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS);
    if (!found.isRegularFile()) {
      throw new FileSystemException(file.toString(), null, "it is not a regular file");
    }
    synchronized (IDLE) {
      List<Descriptor> idle = IDLE.getOrDefault(file, List.of());
      for (int i = 0; i < idle.size(); i++) {
        if (Objects.equals(idle.get(i).inode(), found.fileKey())) {
          return idle.remove(i);
        }
      }
    }
    return new Descriptor(libC.open(file), found.fileKey());
  }

  /** One holder's lock. */
  final class Held {
    private final Path file;
    private final Descriptor descriptor;

    private Held(Path file, Descriptor descriptor) {
      this.file = file;
      this.descriptor = descriptor;
    }

    boolean isIntact() throws IOException {
      return KernelLock.names(file, descriptor.inode());
    }

    /** To be called once. */
    void close() throws IOException {
      descriptor.open().unlock();
      synchronized (IDLE) {
        IDLE.computeIfAbsent(file, unused -> new ArrayList<>()).add(descriptor);
      }
      closeIdle(file);
    }
  }
}
