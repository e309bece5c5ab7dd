package dev.soloist.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.soloist.spi.Settings;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The demo's handle on a JVM that runs {@link ReplicaMain} or {@link ShopMain}. */
final class Replica {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final String name;
  private final Duration lead;
  private final Path log;
  private final Process process;
  private final Writer input;
  private final BufferedReader output;
  private boolean killed;

  Replica(String name, Skew skew, Path folder, Class<?> main, String... arguments)
      throws IOException {
    this.name = name;
    this.lead = skew.lead();
    this.log = folder.resolve(name + ".log");
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-Xmx256m",
            main.getName(),
            name,
            skew.clockOffset().toString());
    builder.command().addAll(List.of(arguments));
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    builder.environment().putAll(skew.environment());
    process = builder.redirectError(log.toFile()).start();
    input = process.outputWriter(UTF_8);
    output = process.inputReader(UTF_8);
  }

  String name() {
    return name;
  }

  String label() {
    return String.format(Locale.ROOT, "%s %+4d ms", name, lead.toMillis());
  }

  boolean wasKilled() {
    return killed;
  }

  void send(String line) throws IOException {
    try {
      input.write(line + "\n");
      input.flush();
    } catch (IOException e) {
      throw failure("has ended", e);
    }
  }

  void awaitDone() throws IOException, InterruptedException {
    try {
      if (!CompletableFuture.supplyAsync(() -> output.lines().anyMatch(ReplicaMain.DONE::equals))
          .get(PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
        throw failure("has ended", null);
      }
    } catch (ExecutionException | TimeoutException e) {
      throw failure("does not answer", e);
    }
  }

  private IOException failure(String what, @Nullable Exception cause) throws IOException {
    return new IOException(
        "Replica " + name + " " + what + ". " + String.join("\n", warnings()), cause);
  }

  /** Returns the start of its log, without stack frames. */
  List<String> warnings() throws IOException {
    return new String(Files.readAllBytes(log), UTF_8)
        .lines()
        .filter(line -> !line.isBlank() && !line.startsWith("\t"))
        .distinct()
        .limit(5)
        .map(line -> name + " logged: " + Settings.printable(line))
        .toList();
  }

  /** Lets the JVM close its locker, which takes it off the store's list of live replicas. */
  CompletableFuture<?> stop() {
    process.toHandle().destroy();
    return process.onExit().completeOnTimeout(process, 5, TimeUnit.SECONDS);
  }

  /** Ends the JVM as SIGKILL does, and waits until it is gone. */
  void kill() {
    killed = true;
    process.destroyForcibly().onExit().join();
  }
}
