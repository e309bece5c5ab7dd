package dev.soloist.simulation.jdk;

import dev.soloist.simulation.kernel.Task;
import org.jspecify.annotations.Nullable;

/** A variable of each simulated thread. */
public final class SimThreadLocal extends ThreadLocal<@Nullable Object> {
  @Override
  public @Nullable Object get() {
    return Task.current().locals().get(this);
  }

  @Override
  public void set(@Nullable Object value) {
    Task.current().locals().put(this, value);
  }

  @Override
  public void remove() {
    Task.current().locals().remove(this);
  }
}
