package dev.soloist.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * File operations that an interrupt cannot break off. A {@code FileChannel} closes itself on an
 * interrupt; the streams of {@link Files} and an {@link AsynchronousFileChannel} do not.
 */
final class Disk {
  private Disk() {}

  /** Returns the file's content, or empty if there is no such file. */
  static Optional<byte[]> read(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return Optional.of(in.readAllBytes());
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }

  /** Replaces the target in one step, by way of the draft, and returns once that is on disk. */
  static void replace(Path target, Path draft, String text) throws IOException {
    Files.deleteIfExists(draft);
    try (OutputStream out = Files.newOutputStream(draft, CREATE_NEW, WRITE)) {
      out.write(text.getBytes(UTF_8));
    }
    try (AsynchronousFileChannel written = AsynchronousFileChannel.open(draft, WRITE)) {
      written.force(true);
    }
    Files.move(draft, target, ATOMIC_MOVE);
    syncFolderOf(target);
  }

  /** Makes the folder and its parents, so that they survive a power cut. */
  static void createFolder(Path folder) throws IOException {
    Path parent = folder.getParent();
    if (parent == null || Files.isDirectory(folder)) {
      return;
    }
    createFolder(parent);
    Files.createDirectories(folder);
    syncFolderOf(folder);
  }

  /** Returns once the file's creation, renaming or removal is on disk. */
  static void syncFolderOf(Path file) throws IOException {
    // Java cannot open a folder on Windows.
    if (File.separatorChar == '/') {
      try (AsynchronousFileChannel folder =
          AsynchronousFileChannel.open(requireNonNull(file.getParent()), READ)) {
        folder.force(true);
      }
    }
  }

  /** Removes a directory and the files in it, unless someone adds to it meanwhile. */
  static void removeWithEntries(Path directory) throws IOException {
    if (Files.isDirectory(directory, NOFOLLOW_LINKS)) {
      for (Path entry : list(directory)) {
        removeIfEmpty(entry);
      }
    }
    removeIfEmpty(directory);
  }

  static void removeIfEmpty(Path path) throws IOException {
    try {
      Files.deleteIfExists(path);
    } catch (DirectoryNotEmptyException e) {
      // Someone is using it.
    }
  }

  /** Visits the entries of a folder; one that does not exist has none. */
  static void forEach(Path folder, Consumer<Path> visitor) throws IOException {
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      entries.forEach(visitor);
    } catch (NoSuchFileException e) {
      // Nothing to visit.
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    }
  }

  /** Returns the entries of a small folder. */
  static List<Path> list(Path folder) throws IOException {
    List<Path> entries = new ArrayList<>();
    forEach(folder, entries::add);
    return entries;
  }
}
