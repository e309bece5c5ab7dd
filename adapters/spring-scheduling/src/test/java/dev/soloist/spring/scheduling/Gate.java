package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;

import dev.soloist.Lease;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;

/** A job's body that runs until the test lets it go, or until it is interrupted. */
final class Gate implements Runnable, AutoCloseable {
  final Queue<Lease> leases = new ConcurrentLinkedQueue<>();
  volatile boolean interrupted;
  private final CountDownLatch open = new CountDownLatch(1);

  @Override
  public void run() {
    leases.add(Lease.current().orElseThrow());
    try {
      open.await();
    } catch (InterruptedException e) {
      interrupted = true;
    }
  }

  Lease awaitEntry() {
    eventually().until(() -> !leases.isEmpty());
    return leases.element();
  }

  void open() {
    open.countDown();
  }

  @Override
  public void close() {
    open();
  }
}
