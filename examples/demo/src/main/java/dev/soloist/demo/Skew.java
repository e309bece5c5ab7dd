package dev.soloist.demo;

import dev.soloist.servers.Faketime;
import java.time.Duration;
import java.util.Map;

/**
 * How a replica's clock is set ahead.
 *
 * @param lead by how much
 * @param environment what makes libfaketime do it; if empty, the replica offsets its own {@link
 *     Clock}
 */
record Skew(Duration lead, Map<String, String> environment) {

  /** Spring takes a {@link Clock}. The other libraries read the system's. */
  static Skew of(SchedulerKind scheduler, Duration lead) {
    if (scheduler == SchedulerKind.SPRING) {
      return new Skew(lead, Map.of());
    }
    return isPossible(scheduler)
        ? new Skew(lead, Faketime.environment(lead))
        : new Skew(Duration.ZERO, Map.of());
  }

  static boolean isPossible(SchedulerKind scheduler) {
    return scheduler == SchedulerKind.SPRING || Faketime.find().isPresent();
  }

  Duration clockOffset() {
    return environment.isEmpty() ? lead : Duration.ZERO;
  }
}
