package dev.soloist.servers;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds server programs. {@code scripts/install-servers} searches the same folders. */
public final class Programs {
  private Programs() {}

  /** Returns the program from the first folder that holds it under any of these names. */
  public static Optional<Path> find(String... names) {
    return folders().stream()
        .flatMap(folder -> Arrays.stream(names).map(folder::resolve))
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .map(Path::toAbsolutePath)
        .findFirst();
  }

  /** Like {@link #find}, but a missing program is a failure. */
  public static Path require(String... names) {
    return find(names)
        .orElseThrow(
            () ->
                new IllegalStateException(
                    String.join(" or ", names)
                        + " is not installed. Run scripts/test, which installs it, or name its"
                        + " folder in SOLOIST_SERVER_PATH. Looked in "
                        + folders()));
  }

  /**
   * Returns whether the tests that need a program which only conda-forge has are left out, because
   * it is missing. In CI none is: they fail instead.
   */
  public static boolean isLeftOut(String name) {
    return find(name).isEmpty() && System.getenv().getOrDefault("CI", "").isEmpty();
  }

  static List<Path> folders() {
    List<Path> folders = new ArrayList<>(fromEnvironment("SOLOIST_SERVER_PATH"));
    folders.addAll(fromEnvironment("PATH"));
    children(Path.of("/usr/lib/postgresql")).stream()
        .sorted(Comparator.comparing(Programs::majorVersion).reversed())
        .forEach(version -> folders.add(version.resolve("bin")));
    folders.add(Path.of("/usr/sbin"));
    for (Path dir = Path.of("").toAbsolutePath(); dir != null; dir = dir.getParent()) {
      if (Files.isDirectory(dir.resolve(".tools/bin"))) {
        folders.add(dir.resolve(".tools/bin"));
        break;
      }
    }
    folders.add(Path.of("/opt/soloist-servers/bin"));
    return folders;
  }

  static List<Path> children(Path folder) {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> children = Files.list(folder)) {
      return children.toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static int majorVersion(Path folder) {
    return Integer.parseInt("0" + folder.getFileName().toString().replaceFirst("\\D.*", ""));
  }

  private static List<Path> fromEnvironment(String variable) {
    return Arrays.stream(System.getenv().getOrDefault(variable, "").split(File.pathSeparator, -1))
        .filter(folder -> !folder.isBlank())
        .map(Path::of)
        .toList();
  }
}
