package dev.soloist.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A temporary folder that goes away, with the server in it, on close or with the JVM. A janitor
 * process does that: a shutdown hook would miss SIGKILL, and race hooks that still use the server.
 */
final class Workspace implements AutoCloseable {
  private static final int NOBODY = 65_534;

  private final Path folder;
  private final Process janitor;
  private boolean dropsRoot;

  Workspace(String name) {
    try (InputStream in = requireNonNull(Workspace.class.getResourceAsStream("janitor.sh"))) {
      String script = new String(in.readAllBytes(), UTF_8);
      folder = Files.createTempDirectory("soloist-" + name + "-");
      janitor =
          new ProcessBuilder("sh", "-c", script, "soloist-janitor", folder.toString())
              .redirectOutput(Redirect.DISCARD)
              .redirectError(Redirect.DISCARD)
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Makes a workspace for a program that refuses to run as root. */
  static Workspace unprivileged(String name) {
    Workspace workspace = new Workspace(name);
    try {
      if (Files.getAttribute(workspace.folder, "unix:uid").equals(0)) {
        Files.setAttribute(workspace.folder, "unix:uid", NOBODY);
        workspace.dropsRoot = true;
      }
      return workspace;
    } catch (IOException e) {
      workspace.close();
      throw new UncheckedIOException(e);
    }
  }

  Path folder() {
    return folder;
  }

  Path write(String name, String text) {
    try {
      Path file = Files.writeString(folder.resolve(name), text);
      return dropsRoot ? Files.setAttribute(file, "unix:uid", NOBODY) : file;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns a command that runs in this folder, as its owner. */
  Command command(Path program) {
    Command command = new Command().in(folder);
    if (dropsRoot) {
      // Unlike su, setpriv replaces itself with the program, so signals reach the server.
      command.add("setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups");
    }
    return command.add(program);
  }

  void endOnClose(Process server, String signal) {
    tellJanitor(signal + " " + server.pid());
  }

  /** Withdraws {@link #endOnClose}, since the id of an ended process may be reused. */
  void serverEnded() {
    tellJanitor("");
  }

  private void tellJanitor(String line) {
    try {
      janitor.getOutputStream().write((line + "\n").getBytes(UTF_8));
      janitor.getOutputStream().flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    try {
      janitor.getOutputStream().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (!Wait.forExit(janitor) || Files.exists(folder)) {
      throw new IllegalStateException("Could not remove " + folder);
    }
  }
}
