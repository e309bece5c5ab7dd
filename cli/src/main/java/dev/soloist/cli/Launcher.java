package dev.soloist.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Starts the command with SIGQUIT unblocked. Before Java 20, a child inherits the JVM's blocked
 * SIGQUIT, and neither Java nor a POSIX shell can unblock a signal. GNU env can, and then replaces
 * itself with the command.
 */
final class Launcher {
  private static final List<String> UNBLOCK = List.of("/usr/bin/env", "--default-signal=QUIT");
  private static final Pattern INTERPRETER = Pattern.compile("#![ \t]*([^ \t\n]+)");

  private Launcher() {}

  /**
   * Returns the words to start. A command that cannot start is left as it is, since env would
   * report that with an exit code, which looks like a run.
   */
  static List<String> wordsFor(List<String> command) throws IOException {
    String program = command.get(0);
    boolean envMisreadsIt = program.contains("=") || program.startsWith("-");
    return Runtime.version().feature() < 20 && !envMisreadsIt && canStart(program) && envUnblocks()
        ? Stream.concat(UNBLOCK.stream(), command.stream()).toList()
        : command;
  }

  private static boolean envUnblocks() throws IOException {
    return isExecutable(new File(UNBLOCK.get(0)))
        && new ProcessBuilder(UNBLOCK)
                .redirectOutput(Redirect.DISCARD)
                .redirectError(Redirect.DISCARD)
                .start()
                .onExit()
                .join()
                .exitValue()
            == 0;
  }

  private static boolean canStart(String program) {
    Stream<File> candidates =
        program.contains("/")
            ? Stream.of(new File(program))
            : Stream.of(System.getenv().getOrDefault("PATH", "/bin:/usr/bin").split(":", -1))
                .map(folder -> new File(folder.isEmpty() ? "." : folder, program));
    return candidates.filter(Launcher::isExecutable).limit(1).anyMatch(Launcher::hasInterpreter);
  }

  private static boolean hasInterpreter(File program) {
    try (InputStream in = new FileInputStream(program)) {
      Matcher firstLine = INTERPRETER.matcher(new String(in.readNBytes(256), ISO_8859_1));
      return !firstLine.lookingAt() || isExecutable(new File(firstLine.group(1)));
    } catch (IOException e) {
      // Only a binary can run without being readable.
      return true;
    }
  }

  private static boolean isExecutable(File file) {
    return file.isFile() && file.canExecute();
  }
}
