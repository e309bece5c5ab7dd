package dev.soloist.bench;

import dev.soloist.Firing;
import dev.soloist.Locker;
import dev.soloist.servers.TcpProxy;
import java.time.Duration;
import java.time.Instant;

/** What a replica that lost the race costs the store. */
final class SkippedFiring {
  private static final int SKIPS = 20;

  private SkippedFiring() {}

  static void report(Resources open) {
    Table.begin(
        "A skipped firing",
        "",
        "Round trips",
        "Writes in " + SKIPS + " skips",
        "Writes of the winner");
    for (Target target : Target.all(open)) {
      try (TcpProxy link = TcpProxy.to(target.server());
          Locker winner = Locker.open(target.url());
          Locker loser = Locker.open(link.reroute(target.url()))) {
        Firing firing = Firing.at(Instant.now());
        long atFirst = target.writes().getAsLong();
        Contender.require(winner.jobs().run("job", firing, lease -> {}).ran());
        Runnable skip =
            () -> Contender.require(!loser.jobs().run("job", firing, lease -> {}).ran());
        skip.run();
        long before = target.writes().getAsLong();
        // On a link this slow, time counts round trips.
        link.slow(Duration.ofMillis(40));
        double trips = time(skip) / time(loser.admin()::ping);
        Table.row(
            "%s | %.1f | %d | %d",
            target.name(), trips, target.writes().getAsLong() - before, before - atFirst);
        link.heal();
      }
    }
  }

  private static double time(Runnable call) {
    Samples nanos = new Samples();
    for (int i = 0; i < SKIPS; i++) {
      long start = System.nanoTime();
      call.run();
      nanos.values().add((double) (System.nanoTime() - start));
    }
    return nanos.median();
  }
}
