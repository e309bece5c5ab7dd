package dev.soloist.postgres;

/** A mutex that goes to the most urgent step that waits. Any thread may unlock it. */
final class PriorityMutex {
  private final WaitingSteps<Boolean> waiters = new WaitingSteps<>();
  private boolean locked;

  /** Locks, or fails when the time of the step that began at {@code start} is up. */
  void lock(Need need, Config config, long start) {
    WaitingSteps.Waiter<Boolean> waiter;
    synchronized (this) {
      if (tryLock()) {
        return;
      }
      waiter = waiters.add(need);
    }
    waiters.await(waiter, config, start);
  }

  synchronized boolean tryLock() {
    boolean wasFree = !locked;
    locked = true;
    return wasFree;
  }

  synchronized void unlock() {
    locked = waiters.handOver(true, need -> true);
  }
}
