package dev.soloist.micrometer;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.soloist.JobGuard;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** A gauge for each job that has ever been overdue here, so that an alert can name the job. */
final class OverdueJobs {
  private final MeterRegistry registry;
  private final Tags tags;
  private final Names names;

  /** Belongs to the refreshing thread. */
  private final Set<String> published = new HashSet<>();

  /** By the name tag, which jobs beyond the limit share. */
  private volatile Map<String, Long> overdue = Map.of();

  OverdueJobs(MeterRegistry registry, Tags tags, Names names) {
    this.registry = registry;
    this.tags = tags;
    this.names = names;
  }

  void refresh(JobGuard jobs) {
    overdue =
        jobs.overdueJobs().stream()
            .collect(groupingBy(job -> names.of(job, null, true), counting()));
    for (String name : overdue.keySet()) {
      if (published.add(name)) {
        Gauge.builder("soloist.job.overdue", () -> overdue.getOrDefault(name, 0L))
            .description("1 while a firing is unclaimed past its startWithin")
            .tags(tags.and("name", name))
            .register(registry);
      }
    }
  }
}
