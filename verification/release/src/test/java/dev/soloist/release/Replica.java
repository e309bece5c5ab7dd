package dev.soloist.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** A JVM that runs {@link ReplicaMain}, on release 1 or on today's code. */
final class Replica implements AutoCloseable {
  private final String name;
  private final boolean released;
  private final Process process;
  private final PrintStream commands;
  private final BufferedReader answers;

  private Replica(String name, boolean released, String classPath) throws IOException {
    this.name = name;
    this.released = released;
    process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-cp",
                classPath,
                ReplicaMain.class.getName())
            .redirectError(Path.of("target", name + ".log").toFile())
            .start();
    commands = new PrintStream(process.getOutputStream(), true, UTF_8);
    answers = process.inputReader(UTF_8);
  }

  static Replica ofToday(String name) throws IOException {
    return new Replica(name, false, System.getProperty("java.class.path"));
  }

  static Replica ofRelease1(String name, Path jar) throws IOException {
    return new Replica(name, true, jar + File.pathSeparator + "target/test-classes");
  }

  /** Returns the jar with release 1's core, stores and clients, which is built on first use. */
  static Path release1Jar() throws IOException, InterruptedException {
    Path log = Path.of("target/build-release-1.log");
    Process build = new ProcessBuilder("./build-release-1").redirectError(log.toFile()).start();
    String folder = build.inputReader(UTF_8).readLine();
    assertThat(build.waitFor()).as(Files.readString(log)).isZero();
    return Path.of(folder, "soloist.jar");
  }

  boolean isRelease1() {
    return released;
  }

  void send(String command) {
    commands.println(command);
  }

  String answer() throws IOException {
    String answer = answers.readLine();
    assertThat(answer).as("see target/%s.log", name).doesNotStartWith("failed");
    return answer;
  }

  String ask(String command) throws IOException {
    send(command);
    return answer();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public String toString() {
    return name;
  }
}
