package dev.soloist;

/**
 * Hears what a locker does. Listeners are called in order on one thread of their own, so one that
 * throws or stalls cannot break locking. Events are dropped, with a warning, while 10,000 wait.
 */
@FunctionalInterface
public interface LockListener {
  /** Handles one event. */
  void onEvent(LockEvent event);
}
