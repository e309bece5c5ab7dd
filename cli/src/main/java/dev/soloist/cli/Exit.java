package dev.soloist.cli;

/** The command's own exit codes, from sysexits.h, timeout(1) and the shell. */
final class Exit {
  static final int OK = 0;
  static final int FAILED = 1;
  static final int USAGE = 64;
  static final int REFUSED = 65;
  static final int STORE_FAILED = 69;
  static final int INTERNAL = 70;
  static final int LOST = 74;
  static final int SKIPPED = 75;
  static final int NOT_OVER = 124;
  static final int CANNOT_START = 127;
  static final int SIGNALLED = 128;

  private Exit() {}
}
