package dev.soloist.demo;

import dev.soloist.Lease;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;

/** A moment of work, which writes down its own start and end. */
record Job(
    String name,
    Map<String, String> options,
    String replica,
    Duration length,
    Clock clock,
    Journal journal)
    implements Runnable {

  @Override
  public void run() {
    // An unguarded job is not told its firing, and can only look at its clock.
    run(Lease.current().flatMap(Lease::firing).orElseGet(clock::instant));
  }

  void run(Instant firing) {
    long tick = firing.getEpochSecond();
    journal.started(replica, tick, Lease.current().map(Lease::token).orElse(0L));
    try {
      Thread.sleep(length.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (journal.isToThrow(tick)) {
      journal.threw(replica, tick);
      throw new IllegalStateException("The demo told this run to fail");
    }
    journal.ended(replica, tick);
  }
}
