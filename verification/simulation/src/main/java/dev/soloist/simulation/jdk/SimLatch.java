package dev.soloist.simulation.jdk;

import dev.soloist.simulation.kernel.Scheduler;
import dev.soloist.simulation.kernel.Waiters;
import java.util.concurrent.CountDownLatch;

/** A latch of simulated threads. */
public final class SimLatch extends CountDownLatch {
  private final Waiters waiters = new Waiters();

  public SimLatch(int count) {
    super(count);
  }

  @Replaces(CountDownLatch.class)
  public static void await(CountDownLatch latch) throws InterruptedException {
    ((SimLatch) latch).waiters.awaitInterruptibly(() -> latch.getCount() == 0, Scheduler.NEVER);
  }

  @Override
  public void countDown() {
    super.countDown();
    waiters.wakeAll();
  }
}
