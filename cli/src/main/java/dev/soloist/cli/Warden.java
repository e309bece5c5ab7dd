package dev.soloist.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;

/**
 * A shell beside the child that does what a JVM cannot: send any signal, and end the child's
 * process tree when the JVM has been killed.
 */
final class Warden implements AutoCloseable {
  private final PrintWriter orders;

  Warden() throws IOException {
    String script;
    try (InputStream in = requireNonNull(Warden.class.getResourceAsStream("warden.sh"))) {
      script = new String(in.readAllBytes(), UTF_8);
    }
    Process shell =
        new ProcessBuilder("/bin/sh", "-c", script, "soloist-warden")
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    orders = new PrintWriter(shell.getOutputStream(), true, UTF_8);
  }

  void watch(Process child) {
    orders.println(child.pid());
  }

  void send(String signal) {
    orders.println(signal);
  }

  /** Says that the child has ended, whose process id may now be reused. */
  void standDown() {
    orders.println("done");
  }

  @Override
  public void close() {
    orders.close();
  }
}
