package dev.soloist.cli;

/** A command's failure in the history. It omits the command, whose arguments may hold secrets. */
final class CommandFailedException extends Exception {
  private static final long serialVersionUID = 1L;

  CommandFailedException(int exitCode) {
    super("exit code " + exitCode);
  }
}
