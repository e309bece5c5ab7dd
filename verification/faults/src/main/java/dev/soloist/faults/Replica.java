package dev.soloist.faults;

import static java.util.Objects.requireNonNull;

import dev.soloist.servers.Faketime;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The conductor's handle on a replica, through all its lives. Used by one thread at a time. */
final class Replica implements AutoCloseable {
  private static final long PATIENCE = 90 * Terms.SECOND;

  final int index;
  private final Plan plan;
  private final Path folder;
  private final String url;
  private final int counterPort;
  private int life;
  private volatile @Nullable Process process;

  Replica(int index, Plan plan, Path folder, String url, int counterPort) {
    this.index = index;
    this.plan = plan;
    this.folder = folder;
    this.url = url;
    this.counterPort = counterPort;
  }

  /** Starts a new life, which reports once it is at work. */
  void start(Duration skew) throws IOException {
    life++;
    ProcessBuilder builder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-Xmx128m",
                // Standard output carries the reports.
                "-XX:+DisplayVMOutputToStderr",
                "-Xlog:disable",
                "-cp",
                System.getProperty("java.class.path"),
                ReplicaMain.class.getName(),
                folder.toString(),
                name(),
                Integer.toString(index),
                Long.toString(plan.seed() * 1_000_003 + index * 1009L + life),
                Integer.toString(counterPort),
                Boolean.toString(plan.broken()),
                Long.toString(ReplicaMain.wallOffset()),
                Integer.toString(plan.jobs()))
            .redirectError(errors().toFile());
    builder.environment().put(ReplicaMain.URL_VARIABLE, url);
    if (!skew.isZero()) {
      builder.environment().putAll(Faketime.environment(skew));
    }
    process = builder.start();
  }

  /** Tells the replica to go on to its next stage. */
  void advance() throws IOException {
    process().outputWriter().write("next\n");
    process().outputWriter().flush();
  }

  void awaitReport() throws IOException, InterruptedException {
    InputStream reports = process().getInputStream();
    long deadline = System.nanoTime() + PATIENCE;
    while (reports.available() == 0) {
      if (!process().isAlive() || System.nanoTime() > deadline) {
        throw new IOException(name() + " has ended or hangs. See its history and " + errors());
      }
      Terms.sleep(20 * Terms.MILLI);
    }
    reports.skipNBytes(1);
  }

  Process process() {
    return requireNonNull(process);
  }

  private String name() {
    return "replica-" + index + "-life-" + life;
  }

  private Path errors() {
    return folder.resolve(name() + ".stderr");
  }

  void kill() {
    Process current = process;
    if (current != null) {
      current.destroyForcibly().onExit().join();
    }
  }

  @Override
  public void close() {
    kill();
  }
}
