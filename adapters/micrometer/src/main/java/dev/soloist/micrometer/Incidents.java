package dev.soloist.micrometer;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts a rare event, and keeps the time of the last one for alerts. A counter alone hides an
 * event before the first scrape: it is born at 1, or comes back from a restart at its old value.
 */
final class Incidents {
  private final Map<Tags, AtomicLong> lastMillis = new ConcurrentHashMap<>();
  private final MeterRegistry registry;
  private final String meter;
  private final String description;

  Incidents(MeterRegistry registry, String meter, String description) {
    this.registry = registry;
    this.meter = meter;
    this.description = description;
  }

  void note(Tags tags, long count) {
    long now = registry.config().clock().wallTime();
    lastMillis.computeIfAbsent(tags, first -> register(tags, now)).set(now);
    Counter.builder(meter)
        .description(description)
        .tags(tags)
        .register(registry)
        .increment((double) count);
  }

  private AtomicLong register(Tags tags, long now) {
    AtomicLong time = new AtomicLong(now);
    Gauge.builder(meter + ".timestamp", () -> time.get() / 1000.0)
        .description("When " + meter + " last rose in this process")
        .baseUnit("seconds")
        .tags(tags)
        .register(registry);
    return time;
  }
}
