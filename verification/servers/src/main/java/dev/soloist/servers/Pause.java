package dev.soloist.servers;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Freezes a child process and its descendants with SIGSTOP, as a long garbage collection or a
 * suspended machine would, until closed.
 */
public final class Pause implements AutoCloseable {
  // Sends SIGCONT when its input closes, so nothing stays frozen however this JVM ends.
  private static final String KEEPER =
      """
      trap '' HUP INT TERM
      pids=
      while read -r pid; do kill -s STOP "$pid"; pids="$pid $pids"; done
      kill -s CONT $pids
      """;

  private final Process keeper;

  private Pause() {
    try {
      keeper =
          new ProcessBuilder("sh", "-c", KEEPER, "soloist-pause")
              .redirectOutput(Redirect.DISCARD)
              .redirectError(Redirect.DISCARD)
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns once every thread of the process stands still. It may be killed while paused. */
  public static Pause of(Process process) {
    if (!process.isAlive()) {
      throw new IllegalStateException("Process " + process.pid() + " has ended already");
    }
    Pause pause = new Pause();
    try {
      pause.freeze(process.toHandle());
      return pause;
    } catch (RuntimeException e) {
      pause.close();
      throw e;
    }
  }

  /** The parent goes first, so that it starts no child that would be missed. */
  private void freeze(ProcessHandle process) {
    try {
      keeper.outputWriter().write(process.pid() + "\n");
      keeper.outputWriter().flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Wait.until(() -> standsStill(process), () -> "process " + process.pid() + " still runs");
    process.children().forEach(this::freeze);
  }

  private static boolean standsStill(ProcessHandle process) throws IOException {
    for (Path thread : Programs.children(Path.of("/proc/" + process.pid() + "/task"))) {
      String stat = Files.readString(thread.resolve("stat"));
      char state = stat.charAt(stat.lastIndexOf(')') + 2);
      if ("TtZX".indexOf(state) < 0) {
        return false;
      }
    }
    return true;
  }

  /** Lets the processes go on. Harmless if they have ended, or if called again. */
  @Override
  public void close() {
    try {
      keeper.getOutputStream().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (!Wait.forExit(keeper)) {
      throw new IllegalStateException("Could not end the pause");
    }
  }
}
