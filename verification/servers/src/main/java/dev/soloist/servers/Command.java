package dev.soloist.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A command line, run without the caller's own settings for these servers and their tools. */
final class Command {
  private final ProcessBuilder builder = new ProcessBuilder(new ArrayList<>());

  Command(Object... words) {
    builder.redirectErrorStream(true);
    builder.environment().keySet().removeIf(name -> name.matches("(PG|ETCD|REDISCLI_).*"));
    // Start-up is recognised by English log lines.
    builder.environment().put("LC_ALL", "C");
    add(words);
  }

  Command add(Object... words) {
    return addAll(List.of(words));
  }

  Command addAll(List<?> words) {
    words.forEach(word -> builder.command().add(word.toString()));
    return this;
  }

  Command env(String name, String value) {
    builder.environment().put(name, value);
    return this;
  }

  Command in(Path folder) {
    builder.directory(folder.toFile());
    return this;
  }

  /** Starts the command, with its output replacing the file. */
  Process spawn(Path output) {
    try {
      Process process = builder.redirectOutput(output.toFile()).start();
      process.getOutputStream().close();
      return process;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs to the end and returns the output, stripped. Throws, with the output, if it fails. */
  String run() {
    try {
      Path output = Files.createTempFile("soloist-command-", ".log");
      try {
        Process process = spawn(output);
        boolean ended = Wait.forExit(process);
        String text = new String(Files.readAllBytes(output), UTF_8).strip();
        if (!ended) {
          process.destroyForcibly();
          throw new IllegalStateException(builder.command() + " did not end:\n" + text);
        }
        if (process.exitValue() != 0) {
          throw new IllegalStateException(builder.command() + " failed:\n" + text);
        }
        return text;
      } finally {
        Files.delete(output);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
