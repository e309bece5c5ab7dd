package dev.soloist.file;

import static dev.soloist.Finding.Severity.OK;
import static dev.soloist.Finding.Severity.WARNING;

import dev.soloist.Finding;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** The checks of a folder that matter to both stores. */
final class FolderChecks {
  private FolderChecks() {}

  /** Returns the findings, or throws if the folder cannot be written. */
  static List<Finding> of(Folder folder) throws IOException {
    return List.of(writable(folder), durable(folder), clock(folder), oneKind(folder));
  }

  private static Finding writable(Folder folder) throws IOException {
    String file = ".check-" + UUID.randomUUID();
    Path target = folder.path().resolve(file);
    Path draft = folder.internals().resolve(file);
    try {
      Disk.replace(target, draft, "check\n");
    } finally {
      Files.deleteIfExists(draft);
      Files.deleteIfExists(target);
    }
    return new Finding("folder", OK, Messages.path(folder.path()) + " is writable");
  }

  private static Finding durable(Folder folder) throws IOException {
    String type = folder.fileSystem();
    if (folder.isInMemory()) {
      return new Finding(
          "durability",
          WARNING,
          "The folder is on "
              + type
              + ", so a reboot forgets claimed firings and pauses. Put it on a disk.");
    }
    Path real = folder.path().toRealPath();
    if (Stream.of("/tmp", "/var/tmp", "/private/tmp").anyMatch(real::startsWith)) {
      return new Finding(
          "durability",
          WARNING,
          "The system may delete old files from a temporary folder, and locks and claims with them. Use a folder such as /var/lib/myapp/locks.");
    }
    return new Finding("durability", OK, "The folder is on " + type);
  }

  private static Finding clock(Folder folder) throws IOException {
    Instant now = folder.now();
    return now.equals(now.truncatedTo(ChronoUnit.SECONDS))
        ? new Finding(
            "file times",
            WARNING,
            "The file system stamps whole seconds, so a deadline can pass up to 2 s early. Use leases and holds well above that.")
        : new Finding("file times", OK, "The file system stamps fractions of a second");
  }

  private static Finding oneKind(Folder folder) throws IOException {
    Set<String> suffixes = new HashSet<>();
    Disk.forEach(
        folder.path(),
        file ->
            Stream.of(FileLockStore.SUFFIX, MarkerLockStore.SUFFIX)
                .filter(file.toString()::endsWith)
                .forEach(suffixes::add));
    return suffixes.size() > 1
        ? new Finding(
            "kind of store",
            WARNING,
            "The folder has records of both file: and marker:, which do not exclude each other. Give every replica the same URL.")
        : new Finding("kind of store", OK, "The folder has records of one kind of store at most");
  }
}
