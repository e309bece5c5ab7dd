package dev.soloist.internal.support;

import java.lang.System.Logger.Level;

/** The engine's log. */
public final class Log {
  public static final System.Logger LOG = System.getLogger("dev.soloist");

  private Log() {}

  /** Runs code that is not ours, or whose failure must not end the thread. */
  public static void shielded(String what, Runnable action) {
    try {
      action.run();
    } catch (Throwable e) {
      LOG.log(Level.WARNING, what + " threw", e);
    }
  }
}
