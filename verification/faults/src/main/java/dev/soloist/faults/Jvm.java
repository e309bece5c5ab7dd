package dev.soloist.faults;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/**
 * The command that starts a replica, at as little cost as can be: one compiler, one collector, and
 * in a long run the classes from an archive.
 */
final class Jvm {
  final boolean isRelease1;
  private final String classPath;
  private final Path archive;
  private volatile boolean usesArchive;

  private Jvm(boolean isRelease1, List<String> entries, Path scratch) throws IOException {
    this.isRelease1 = isRelease1;
    List<String> jars = new ArrayList<>();
    for (String entry : entries) {
      jars.add(Files.isDirectory(Path.of(entry)) ? pack(entry, scratch) : entry);
    }
    classPath = String.join(File.pathSeparator, jars);
    archive = scratch.resolve(isRelease1 ? "release-1.jsa" : "today.jsa");
  }

  static Jvm ofToday(Path scratch) throws IOException {
    return new Jvm(
        false, List.of(System.getProperty("java.class.path").split(File.pathSeparator)), scratch);
  }

  static Jvm ofRelease1(Path scratch) throws IOException, InterruptedException {
    String ownClasses =
        Path.of(
                URI.create(
                    Jvm.class.getProtectionDomain().getCodeSource().getLocation().toString()))
            .toString();
    return new Jvm(true, List.of(release1Jar().toString(), ownClasses), scratch);
  }

  /** Returns the jar with release 1's core, stores and clients, which is built on first use. */
  private static synchronized Path release1Jar() throws IOException, InterruptedException {
    Path root = Path.of(System.getProperty("soloist.root", "../.."));
    Process build =
        new ProcessBuilder(root.resolve("verification/release/build-release-1").toString())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String folder = build.inputReader().readLine();
    if (build.waitFor() != 0) {
      throw new IOException("Release 1 could not be built. The reason is above");
    }
    return Path.of(folder, "soloist.jar");
  }

  /** Only classes from jars can be archived. */
  private static String pack(String folder, Path scratch) throws IOException {
    String jar = Files.createTempFile(scratch, "classes-", ".jar").toString();
    ToolProvider tool =
        ToolProvider.findFirst("jar").orElseThrow(() -> new IOException("Fault runs need a JDK"));
    if (tool.run(System.err, System.err, "-c", "-0", "-f", jar, "-C", folder, ".") != 0) {
      throw new IOException("Could not pack " + folder);
    }
    return jar;
  }

  /** Has the next replica write the archive as it exits, and all later ones read it. */
  void useArchive() {
    usesArchive = true;
  }

  List<String> command() {
    String sharing = Files.exists(archive) ? "-XX:SharedArchiveFile=" : "-XX:ArchiveClassesAtExit=";
    return List.of(
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-XX:-UsePerfData",
        "-Xmx128m",
        usesArchive ? sharing + archive : "-Xshare:auto",
        // Standard output carries the reports.
        "-XX:+DisplayVMOutputToStderr",
        "-Xlog:disable",
        "-cp",
        classPath);
  }
}
