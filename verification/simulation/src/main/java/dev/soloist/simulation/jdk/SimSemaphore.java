package dev.soloist.simulation.jdk;

import dev.soloist.simulation.kernel.Scheduler;
import dev.soloist.simulation.kernel.Waiters;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** A semaphore of simulated threads. */
@SuppressWarnings("serial")
public final class SimSemaphore extends Semaphore {
  private final Waiters waiters = new Waiters();

  public SimSemaphore(int permits) {
    super(permits);
  }

  @Override
  public void acquire() throws InterruptedException {
    tryAcquire(Scheduler.NEVER, TimeUnit.NANOSECONDS);
  }

  @Override
  public boolean tryAcquire(long timeout, TimeUnit unit) throws InterruptedException {
    return waiters.awaitInterruptibly(() -> availablePermits() > 0, unit.toNanos(timeout))
        && tryAcquire();
  }

  @Override
  public void release() {
    super.release();
    waiters.wakeAll();
  }
}
