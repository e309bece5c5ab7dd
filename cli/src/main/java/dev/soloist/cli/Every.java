package dev.soloist.cli;

import dev.soloist.Firing;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/**
 * Finds the firing that a start by cron belongs to. Windows of one period count from the epoch, and
 * open a little early. Their edges fall between whole minutes, where no cron starts a job: rounding
 * to the nearest tick would instead split the hosts of a job that is due at half past.
 */
final class Every {
  private static final Duration FIVE_MINUTES = Duration.ofMinutes(5);
  private static final Duration MINUTE = Duration.ofMinutes(1);

  private Every() {}

  static Firing firing(Duration period, Instant now) {
    Duration grid =
        period.compareTo(FIVE_MINUTES) >= 0
            ? FIVE_MINUTES
            : Collections.min(List.of(period, MINUTE));
    return Firing.fixedRate(period, now.plus(grid.dividedBy(2))).withSchedule("every " + period);
  }
}
