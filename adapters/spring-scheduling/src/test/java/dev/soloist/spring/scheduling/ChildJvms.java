package dev.soloist.spring.scheduling;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Starts JVMs on the tests' class path, and ends those that are left. */
final class ChildJvms implements AutoCloseable {
  private final List<Process> processes = new ArrayList<>();

  Process start(Class<?> main, String... arguments) throws IOException {
    return start(
        command(List.of(), main, arguments)
            .redirectError(ProcessBuilder.Redirect.appendTo(new File("target/replicas.log"))));
  }

  Process start(ProcessBuilder command) throws IOException {
    Process process = command.start();
    processes.add(process);
    return process;
  }

  static ProcessBuilder command(List<String> options, Class<?> main, String... arguments) {
    List<String> words = new ArrayList<>();
    words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    words.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    words.addAll(options);
    words.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    words.addAll(List.of(arguments));
    return new ProcessBuilder(words);
  }

  @Override
  public void close() {
    processes.forEach(process -> process.destroyForcibly().onExit().join());
  }
}
