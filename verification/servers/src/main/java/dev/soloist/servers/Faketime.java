package dev.soloist.servers;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Skews the wall clock of a child process with libfaketime. */
public final class Faketime {
  private Faketime() {}

  /**
   * Returns what to add to a child's environment so that its wall clock is ahead by this much, or
   * behind if negative, to the millisecond. {@code System.nanoTime} and file times stay true.
   */
  public static Map<String, String> environment(Duration skew) {
    Path library = library();
    String inherited = System.getenv().getOrDefault("LD_LIBRARY_PATH", "");
    return Map.of(
        // LD_PRELOAD splits at spaces, so the folder goes into the search path.
        "LD_LIBRARY_PATH",
        library.getParent() + (inherited.isEmpty() ? "" : ":" + inherited),
        "LD_PRELOAD",
        String.valueOf(library.getFileName()),
        "FAKETIME",
        String.format(Locale.ROOT, "%+.3f", skew.toMillis() / 1000.0),
        "FAKETIME_DONT_FAKE_MONOTONIC",
        "1",
        // With this workaround on, the JVM's timed waits return at once and its threads spin.
        "FAKETIME_FORCE_MONOTONIC_FIX",
        "0",
        "NO_FAKE_STAT",
        "1");
  }

  /** Returns the thread-safe library, from beside any program folder. Missing, it is a failure. */
  public static Path library() {
    return find()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "libfaketime is not installed. Run scripts/test, which installs it, or name"
                        + " the bin folder of its installation in SOLOIST_SERVER_PATH"));
  }

  /** Returns the library if it is installed. */
  public static Optional<Path> find() {
    return Programs.folders().stream()
        .map(bin -> bin.toAbsolutePath().resolveSibling("lib"))
        .flatMap(lib -> Stream.concat(Stream.of(lib), architectureFolders(lib)))
        .map(lib -> lib.resolve("faketime/libfaketimeMT.so.1"))
        .filter(Files::isRegularFile)
        .findFirst();
  }

  private static Stream<Path> architectureFolders(Path lib) {
    return Programs.children(lib).stream().filter(dir -> dir.toString().endsWith("-linux-gnu"));
  }
}
