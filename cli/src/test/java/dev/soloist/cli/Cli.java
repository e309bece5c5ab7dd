package dev.soloist.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;

/** Starts the real jar, with SOLOIST_URL set, and ends what is left of it afterwards. */
final class Cli implements AutoCloseable {
  final Map<String, String> environment = new HashMap<>();
  Path jar = Path.of(System.getProperty("soloist.jar"));
  private final Path folder;
  private final List<Process> started = new ArrayList<>();

  Cli(Path folder, String url) {
    this.folder = folder;
    environment.put("SOLOIST_URL", url);
    environment.put("LC_ALL", "C.UTF-8");
    // The developer's own kubeconfig must never be read.
    environment.put("KUBECONFIG", folder.resolve("no-kubeconfig").toString());
  }

  static ConditionFactory eventually() {
    return await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(20));
  }

  /** An orphan that has exited counts as alive until it is reaped, but has no command. */
  static boolean isRunning(ProcessHandle process) {
    return process.isAlive() && process.info().command().isPresent();
  }

  Call run(String... arguments) throws Exception {
    Call call = start(arguments);
    call.process.getOutputStream().close();
    return call.finished();
  }

  /** The words pass through a UTF-8 script, so that the test's own locale plays no part. */
  Call start(String... arguments) throws IOException {
    Path files = Files.createTempDirectory(folder, "call");
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String words =
        Stream.concat(
                Stream.of(
                    java,
                    "-XX:TieredStopAtLevel=1",
                    "-XX:+UseSerialGC",
                    "-XX:-UsePerfData",
                    "-Dsun.misc.unsafe.memory.access=allow",
                    "-jar",
                    jar.toString()),
                Stream.of(arguments))
            .map(word -> "'" + word.replace("'", "'\\''") + "'")
            .collect(Collectors.joining(" "));
    Path script = Files.writeString(files.resolve("start.sh"), "exec " + words);
    ProcessBuilder builder =
        new ProcessBuilder("/bin/sh", script.toString()).directory(folder.toFile());
    builder.environment().putAll(environment);
    Process process =
        builder
            .redirectOutput(files.resolve("out").toFile())
            .redirectError(files.resolve("err").toFile())
            .start();
    started.add(process);
    return new Call(process, files);
  }

  /** Starts a command that holds the name until its input ends. */
  Call hold(String name, String... options) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("run", name));
    arguments.addAll(List.of(options));
    arguments.addAll(List.of("--", "sh", "-c", "echo holding; cat"));
    return start(arguments.toArray(String[]::new)).printed("holding");
  }

  @Override
  public void close() {
    started.forEach(process -> process.destroyForcibly().onExit().join());
  }

  record Call(Process process, Path files) {
    Call finished() throws InterruptedException {
      assertThat(process.waitFor(2, TimeUnit.MINUTES)).as("the command ends").isTrue();
      return this;
    }

    Call printed(String text) {
      eventually().untilAsserted(() -> assertThat(out()).as("errors: %s", err()).contains(text));
      return this;
    }

    Call endInput() throws Exception {
      process.getOutputStream().close();
      return finished();
    }

    void signal(String name) throws Exception {
      assertThat(
              new ProcessBuilder("sh", "-c", "kill -s " + name + " " + process.pid())
                  .start()
                  .waitFor())
          .isZero();
    }

    int code() {
      return process.exitValue();
    }

    String out() throws IOException {
      return Files.readString(files.resolve("out"));
    }

    String err() throws IOException {
      return Files.readString(files.resolve("err"));
    }

    /** Checks for an error of one line. */
    void failed(int code, String cause) throws IOException {
      assertThat(err())
          .startsWith("soloist: ")
          .hasLineCount(1)
          .containsIgnoringCase(cause)
          .doesNotContain("s3cret");
      assertThat(code()).as(err()).isEqualTo(code);
    }
  }
}
