package dev.soloist.faults;

import static dev.soloist.faults.Terms.MILLI;
import static dev.soloist.faults.Terms.sleep;

import java.io.IOException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Records, five times a second, that the store takes a write from its plain client over a link
 * without faults. Soloist has no part in it, so a fault of its own never passes for an outage.
 */
final class Probe implements AutoCloseable {
  private final Semaphore served = new Semaphore(0);
  private volatile boolean closed;
  private volatile String lastFailure = "no answer";

  Probe(Backend backend, Journal journal) {
    Terms.daemon("probe", () -> probe(backend, journal));
  }

  private void probe(Backend backend, Journal journal) throws InterruptedException {
    while (!closed) {
      try {
        backend.probe();
        journal.write(Event.Type.PROBE);
        served.release();
      } catch (Exception e) {
        lastFailure = e.toString();
      }
      sleep(200 * MILLI);
    }
  }

  void awaitService(long patience) throws IOException, InterruptedException {
    served.drainPermits();
    // The first may have been recorded before this call.
    if (!served.tryAcquire(2, patience, TimeUnit.NANOSECONDS)) {
      throw new IOException("The store does not serve its own client: " + lastFailure);
    }
  }

  @Override
  public void close() {
    closed = true;
  }
}
