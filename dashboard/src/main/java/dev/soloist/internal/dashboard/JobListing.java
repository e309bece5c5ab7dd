package dev.soloist.internal.dashboard;

import dev.soloist.LockAdmin;
import dev.soloist.jobs.RegisteredJob;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** All jobs at one moment: first those that need attention, last the retired, and else by name. */
final class JobListing {
  final Instant readAt;
  final List<RegisteredJob> jobs;
  private final LockAdmin admin;
  private final Map<String, Optional<Problem>> problems = new ConcurrentHashMap<>();

  JobListing(LockAdmin admin, Instant readAt) {
    this.admin = admin;
    this.readAt = readAt;
    jobs =
        admin
            .registry()
            .sorted(
                Comparator.comparing((RegisteredJob job) -> !job.state().needsAttention())
                    .thenComparing(RegisteredJob::isRetired)
                    .thenComparing(RegisteredJob::name, String.CASE_INSENSITIVE_ORDER)
                    .thenComparing(RegisteredJob::name))
            .toList();
  }

  /** A failing job's history is read when someone first looks, and once for all viewers. */
  Optional<Problem> problem(RegisteredJob job) {
    return problems.computeIfAbsent(
        job.name(), name -> Problem.of(job, () -> Run.of(job, admin.history(name), readAt)));
  }
}
