package dev.soloist.faults.schedules;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.soloist.servers.Faketime;
import dev.soloist.servers.Pause;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The test's handle on a JVM that runs {@link ReplicaMain}. */
final class Replica {
  final String name;
  private final Path log;
  private final Process process;
  private final Writer input;
  private int commands;

  Replica(String name, Duration skew, Path folder) throws IOException {
    this.name = name;
    this.log = folder.resolve(name + ".log");
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "-Xmx256m",
            // Standard output carries the confirmations.
            "-XX:+DisplayVMOutputToStderr",
            "-Xlog:disable",
            ReplicaMain.class.getName(),
            name,
            folder.toString());
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    if (!skew.isZero()) {
      builder.environment().putAll(Faketime.environment(skew));
    }
    process = builder.redirectError(log.toFile()).start();
    input = process.outputWriter(UTF_8);
  }

  /** Sends a command, and does not wait for it. */
  void tell(String command) {
    try {
      input.write(command + "\n");
      input.flush();
      commands++;
    } catch (IOException e) {
      throw new UncheckedIOException(name + " has ended; see " + log, e);
    }
  }

  /** Sets how this replica's further runs of the jobs end. Only a first firing throws. */
  void setEnd(List<JobSpec> jobs, Run.End end) {
    jobs.forEach(job -> tell(end + " " + job.name()));
  }

  void awaitCommands() {
    await(name + " obeys; see " + log)
        .atMost(Cluster.PATIENCE)
        .failFast(name + " has ended; see " + log, () -> !process.isAlive())
        .until(() -> process.getInputStream().available() == commands);
  }

  Pause freeze() {
    return Pause.of(process);
  }

  /** Sends SIGKILL, and waits for the end. */
  void kill() {
    process.destroyForcibly().onExit().join();
  }
}
