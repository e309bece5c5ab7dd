package dev.soloist.cli;

import java.lang.reflect.Proxy;
import java.util.List;
import java.util.function.Consumer;

/**
 * Catches the signals that are passed on to the child. Java's only way to that is {@code
 * sun.misc.Signal}, whose direct use draws a compiler warning that cannot be suppressed.
 */
final class Signals {
  /** The JVM keeps QUIT and USR2 for itself. */
  private static final List<String> PASSED_ON = List.of("HUP", "INT", "TERM", "USR1");

  private static volatile int last;

  private Signals() {}

  /** Calls the handler with a signal's name, in place of ending the JVM. */
  static void handle(Consumer<String> handler) {
    try {
      Class<?> signalType = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      for (String name : PASSED_ON) {
        Object signal = signalType.getConstructor(String.class).newInstance(name);
        int number = (int) signalType.getMethod("getNumber").invoke(signal);
        Object proxy =
            Proxy.newProxyInstance(
                Signals.class.getClassLoader(),
                new Class<?>[] {handlerType},
                (self, method, args) -> {
                  last = number;
                  handler.accept(name);
                  return null;
                });
        signalType.getMethod("handle", signalType, handlerType).invoke(null, signal, proxy);
      }
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("This JVM cannot catch signals: " + e, e);
    }
  }

  /**
   * Returns whether SIGHUP, SIGINT or SIGTERM ended a process. Sent to a whole process group, such
   * a signal can end the child before this JVM has seen it.
   */
  static boolean isExitByStopSignal(int exitCode) {
    return List.of(1, 2, 15).contains(exitCode - Exit.SIGNALLED);
  }

  /** Returns what a shell reports for a process that the last signal ended. */
  static int exitCode() {
    return Exit.SIGNALLED + last;
  }
}
