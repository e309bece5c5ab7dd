package dev.soloist;

import java.util.List;
import java.util.Optional;

/**
 * The listeners and the tracer of a locker that is already built, for a framework that adds its own
 * to the application's locker. Any thread may call it.
 */
public interface LockObservers {
  /** Returns the listeners. */
  List<LockListener> listeners();

  /** Adds a listener, which is told of events from now on. */
  void addListener(LockListener listener);

  /** Returns the tracer, if there is one. */
  Optional<LockTracer> tracer();

  /** Sets the tracer of the requests that start from now on. */
  void setTracer(LockTracer tracer);
}
