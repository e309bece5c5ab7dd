package dev.soloist.faults;

import dev.soloist.LockException;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Records, five times a second, that the store serves a client whose link has no faults. */
final class Probe implements AutoCloseable {
  private final List<Locker> members;
  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final Future<?> rounds;
  private final Journal journal;
  private final Semaphore served = new Semaphore(0);
  private long round;

  Probe(Backend backend, Journal journal) {
    this.journal = journal;
    members =
        backend.memberUrls().stream()
            .map(url -> Locker.builder(url).checkOnStart(false).build())
            .toList();
    rounds = thread.scheduleWithFixedDelay(this::round, 0, 200, TimeUnit.MILLISECONDS);
  }

  private void round() {
    LockOptions brief = LockOptions.defaults().withLease(Duration.ofNanos(Terms.LEASE));
    try {
      for (Locker member : members) {
        // Several names, so that a hold whose release failed does not stop the next round.
        member.acquire("probe-" + (round++ % 32), brief).close();
      }
      journal.write(Event.Type.PROBE);
      served.release();
    } catch (LockException e) {
      // The gap in the history says it.
    }
  }

  /** Waits until the store serves again. If it never does, the history shows that. */
  void awaitService(long patience) throws InterruptedException {
    served.drainPermits();
    // The first may have been recorded before this call.
    boolean unused = served.tryAcquire(2, patience, TimeUnit.NANOSECONDS);
  }

  @Override
  public void close() {
    rounds.cancel(false);
    thread.shutdown();
    try {
      thread.awaitTermination(1, TimeUnit.MINUTES);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    members.forEach(Locker::close);
  }
}
