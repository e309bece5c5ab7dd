package dev.soloist.internal.job;

import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells a run that a shutdown interrupted from one that ended by itself. */
final class Shutdowns {
  private static final int MAX_CAUSES = 32;

  private Shutdowns() {}

  static boolean endedInterrupted(@Nullable Throwable failure) {
    return Thread.currentThread().isInterrupted()
        || Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
            .limit(MAX_CAUSES)
            .anyMatch(InterruptedException.class::isInstance);
  }

  /** The JDK tells of a shutdown only by refusing changes to its hooks. */
  static boolean isJvmExiting() {
    try {
      Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
      return false;
    } catch (IllegalStateException e) {
      return true;
    }
  }
}
