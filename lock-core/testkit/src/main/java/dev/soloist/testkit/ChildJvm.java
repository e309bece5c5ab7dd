package dev.soloist.testkit;

import static dev.soloist.testkit.Timing.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A JVM that runs {@link ChildMain}, driven by lines on its standard input. */
final class ChildJvm implements AutoCloseable {
  private final Process process;
  private final Writer input;
  private final BlockingQueue<Optional<String>> replies = new LinkedBlockingQueue<>();
  private final Queue<String> otherOutput = new ConcurrentLinkedQueue<>();

  ChildJvm(String url) throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    ProcessBuilder builder =
        new ProcessBuilder(
            java,
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-Xmx256m",
            ChildMain.class.getName());
    builder
        .environment()
        .put(
            "CLASSPATH",
            System.getProperty("java.class.path")
                + File.pathSeparator
                + System.getProperty("jdk.module.path", ""));
    process = builder.redirectErrorStream(true).start();
    input = process.outputWriter(UTF_8);
    Thread reader = new Thread(this::readOutput, "soloist-kit-child-" + process.pid());
    reader.setDaemon(true);
    reader.start();
    // Not an argument, where other users of the machine could read a password.
    send(url);
  }

  private void readOutput() {
    try (BufferedReader output = process.inputReader(UTF_8)) {
      for (String line = output.readLine(); line != null; line = output.readLine()) {
        if (line.startsWith(ChildMain.REPLY)) {
          replies.add(Optional.of(line.substring(ChildMain.REPLY.length())));
        } else {
          otherOutput.add(line);
        }
      }
    } catch (IOException e) {
      otherOutput.add(e.toString());
    }
    replies.add(Optional.empty());
  }

  long pid() {
    return process.pid();
  }

  void send(Object... words) throws IOException {
    input.write(Stream.of(words).map(String::valueOf).collect(Collectors.joining("\t", "", "\n")));
    input.flush();
  }

  /** Returns the reply to the oldest command: a token, or 0 for a refusal. */
  long reply() throws InterruptedException {
    Optional<String> reply = replies.poll(2 * PATIENCE.toSeconds(), TimeUnit.SECONDS);
    if (reply == null || reply.isEmpty()) {
      throw new AssertionError(
          "The child JVM gave no reply. It wrote:\n" + String.join("\n", otherOutput));
    }
    return Long.parseLong(reply.get());
  }

  long call(Object... words) throws IOException, InterruptedException {
    send(words);
    return reply();
  }

  /** Ends the JVM as SIGKILL does, and waits until it is gone. */
  void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    kill();
  }
}
