package dev.soloist.simulation.kernel;

import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What happened, in order: always as a digest, and as text if somebody reads it. */
public final class Trace {
  private final @Nullable Consumer<String> reader;
  private long digest;

  public Trace(@Nullable Consumer<String> reader) {
    this.reader = reader;
  }

  /** Adds a line. Making it must change nothing, since it may be left out. */
  public void log(Object who, Supplier<String> what) {
    if (reader != null) {
      String time = Scheduler.active().instant().toString().substring("2030-01-01T".length());
      reader.accept("%-19s %-8s %s".formatted(time, who, what.get()));
    }
  }

  /** Adds to the digest, as each event's time and each stored value do. */
  public void mix(long value) {
    digest = Long.rotateLeft(digest ^ value, 23) * 0x9E3779B97F4A7C15L;
  }

  public long digest() {
    return digest;
  }
}
