package dev.soloist.faults;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.util.Objects.requireNonNull;

import dev.soloist.servers.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/**
 * A folder of lock files or marker files. It has no server, and no link that could fail. It is in
 * memory, since no fault crashes the machine and a disk would only add load.
 */
final class FolderBackend extends Backend {
  private final Store store;
  private final Path locks;

  FolderBackend(Store store) throws IOException {
    super(List.of());
    this.store = store;
    this.locks = Files.createTempDirectory(Path.of("/dev/shm"), "soloist-faults-").resolve("locks");
  }

  @Override
  Server server() {
    throw new IllegalArgumentException("The store " + store + " has no server that could stall");
  }

  @Override
  String url() {
    return withTimeLimit(
        (store == Store.FILE ? "file:" : "marker:")
            + locks.toUri().getRawPath()
            + (store == Store.MARKER_TIME_ONLY ? "?strategy=time-only" : ""));
  }

  @Override
  void probe() throws IOException {
    Files.write(locks.resolveSibling("probe"), new byte[1], CREATE, APPEND, SYNC);
  }

  /** Counts the replica's open files in the folder. */
  @Override
  long connections(int replica, long pid) throws IOException {
    Path folder = locks.toRealPath();
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/" + pid + "/fd"))) {
      return descriptors.filter(descriptor -> leadsInto(descriptor, folder)).count();
    }
  }

  private static boolean leadsInto(Path descriptor, Path folder) {
    try {
      return Files.readSymbolicLink(descriptor).startsWith(folder);
    } catch (IOException closedMeanwhile) {
      return false;
    }
  }

  @Override
  void closeServers() {
    FileSystemUtils.deleteRecursively(requireNonNull(locks.getParent()).toFile());
  }
}
