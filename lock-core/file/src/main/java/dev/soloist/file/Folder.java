package dev.soloist.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.soloist.LockStoreException;
import dev.soloist.spi.Ledger;
import dev.soloist.spi.LedgerText;
import dev.soloist.spi.Settings;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The folder of one namespace: where its files are, what they say, and what time it is there. */
final class Folder {
  private final Path path;
  private final String recordSuffix;

  Folder(Path root, String namespace, String recordSuffix) {
    Path absolute = root.toAbsolutePath();
    this.path =
        namespace.equals(FolderStore.DEFAULT_NAMESPACE)
            ? absolute
            : absolute.resolve(FileNames.stem(namespace) + ".namespace");
    this.recordSuffix = recordSuffix;
  }

  Path path() {
    return path;
  }

  /** Returns the hidden folder for files that are of no interest to an operator. */
  Path internals() {
    return path.resolve(".soloist");
  }

  Path recordOf(String name) {
    return path.resolve(FileNames.stem(name) + recordSuffix);
  }

  void create() throws IOException {
    Disk.createFolder(internals());
  }

  /** Reads the file system's clock, which all replicas share, by writing to a file. */
  Instant now() throws IOException {
    // Linux stamps a file with the time of the last timer tick, some milliseconds ago. Since 6.13
    // it uses the exact time if the previous stamp has just been read.
    stamp();
    return stamp().truncatedTo(ChronoUnit.MICROS);
  }

  private Instant stamp() throws IOException {
    Path clock = internals().resolve("clock");
    try (OutputStream out = Files.newOutputStream(clock, CREATE, WRITE, NOFOLLOW_LINKS)) {
      out.write('\n');
    }
    return Files.getLastModifiedTime(clock).toInstant();
  }

  /** Returns the name's ledger, which is empty if it has no record. */
  Ledger load(String name) throws IOException {
    return read(recordOf(name)).orElseGet(() -> new Ledger(name));
  }

  Optional<Ledger> read(Path record) throws IOException {
    Optional<String> text = readText(record);
    if (text.isEmpty()) {
      return Optional.empty();
    }
    Ledger ledger = LedgerText.read(text.get(), Messages.path(record));
    if (!recordOf(ledger.name()).equals(record)) {
      throw damaged(record, "it is the record of " + Settings.quote(ledger.name()));
    }
    return Optional.of(ledger);
  }

  /** Returns a file's text, or empty if there is no such file. */
  static Optional<String> readText(Path file) throws IOException {
    Optional<byte[]> bytes = Disk.read(file);
    if (bytes.isEmpty()) {
      return Optional.empty();
    }
    try {
      return Optional.of(UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes.get())).toString());
    } catch (CharacterCodingException e) {
      throw damaged(file, "it is not UTF-8 text");
    }
  }

  /** Returns the first records, in the order of their file names, that come after the cursor. */
  List<Path> records(@Nullable String cursor, int limit) throws IOException {
    return records("", cursor, limit);
  }

  /** The same, for the files whose names start like this. */
  List<Path> records(String start, @Nullable String cursor, int limit) throws IOException {
    TreeSet<String> first = new TreeSet<>();
    Disk.forEach(
        path,
        entry -> {
          String file = String.valueOf(entry.getFileName());
          boolean record = file.endsWith(recordSuffix) && !file.startsWith(".");
          if (record && file.startsWith(start) && (cursor == null || file.compareTo(cursor) > 0)) {
            first.add(file);
            if (first.size() > limit) {
              first.pollLast();
            }
          }
        });
    return first.stream().map(path::resolve).toList();
  }

  /** Returns the cursor for the page after this one, or null if this one was not full. */
  static @Nullable String cursorAfter(List<Path> page, int limit) {
    return page.size() < limit ? null : String.valueOf(page.get(limit - 1).getFileName());
  }

  /** Returns the kind of file system, such as {@code ext4}. */
  String fileSystem() throws IOException {
    return Files.getFileStore(path).type();
  }

  /** Returns whether the file system is known to belong to this machine alone. */
  boolean isLocal() throws IOException {
    return isInMemory()
        || Set.of("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "overlay", "apfs", "NTFS")
            .contains(fileSystem());
  }

  boolean isInMemory() throws IOException {
    return Set.of("tmpfs", "ramfs").contains(fileSystem());
  }

  static LockStoreException damaged(Path file, String why) {
    return LockStoreException.refused(
        Messages.path(file)
            + " is damaged ("
            + why
            + ") and was left as it is. Repair it, or remove it while nobody holds the lock.",
        null);
  }

  /** Explains a failure. It is in doubt if it came while a record was being replaced. */
  LockStoreException failure(IOException cause, boolean inDoubt) {
    String what = Messages.text(String.valueOf(cause.getMessage()));
    if (cause instanceof AccessDeniedException) {
      what += ": permission denied for user " + System.getProperty("user.name");
    } else if (cause instanceof FileAlreadyExistsException) {
      what += " is in the way, and is not a folder";
    } else if (cause instanceof NoSuchFileException) {
      what += " does not exist";
    }
    String message =
        Settings.printable(
            "Cannot use the lock folder "
                + Messages.path(path)
                + " ("
                + what
                + "). Check that this user may write to it and to its files, and that its disk has room.");
    return inDoubt && !(cause instanceof AccessDeniedException)
        ? new LockStoreException(message, Messages.cause(cause))
        : LockStoreException.refused(message, Messages.cause(cause));
  }
}
