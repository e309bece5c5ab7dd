package dev.soloist.micrometer;

import dev.soloist.LockAdmin;
import dev.soloist.LockStatus;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A gauge per job with the time of its last success on any replica. The store keeps only the last
 * run, so the value is the latest success ever seen, here or there. A scrape never asks the store.
 */
final class LastSuccesses {
  /** How many jobs that have not fired here are read in one refresh, so that idling stays cheap. */
  private static final int QUIET_JOBS = 10;

  private final Map<String, AtomicLong> millis = new ConcurrentHashMap<>();

  /** The jobs that have fired here, or were running, since they were last read. */
  private final Set<String> active = ConcurrentHashMap.newKeySet();

  private final Names.Bounded jobs = new Names.Bounded("jobs to watch");
  private final MeterRegistry registry;
  private final Tags tags;

  /** These three belong to the refreshing thread. */
  private final Queue<String> inTurn = new ArrayDeque<>();

  private boolean listed;

  private boolean failing;

  LastSuccesses(MeterRegistry registry, Tags tags) {
    this.registry = registry;
    this.tags = tags;
  }

  /** Notes a firing, and a success at that time in epoch milliseconds; zero stands for none. */
  void note(String job, long success) {
    note(job, success, true);
  }

  private void note(String job, long success, boolean readAgain) {
    if (jobs.admits(job)) {
      if (readAgain) {
        active.add(job);
      }
      millis
          .computeIfAbsent(job, first -> register(job, success))
          .accumulateAndGet(success, Math::max);
    }
  }

  private AtomicLong register(String job, long success) {
    AtomicLong time = new AtomicLong(success);
    Gauge.builder("soloist.job.last.success.timestamp", () -> time.get() / 1000.0)
        .description("When the job last succeeded on any replica; 0 if no success is known")
        .baseUnit("seconds")
        .tags(tags.and("name", job))
        .register(registry);
    return time;
  }

  /** Lists jobs only once, since a listing may scan the whole store. */
  void refresh(LockAdmin admin) {
    RuntimeException failure = null;
    for (String job : takeJobsToRead()) {
      if (Thread.currentThread().isInterrupted()) {
        return;
      }
      try {
        note(admin.inspect(job));
      } catch (RuntimeException e) {
        // One damaged record must not freeze the other jobs' gauges.
        failure = e;
      }
    }
    try {
      if (!listed) {
        admin.jobs().forEach(this::note);
        listed = true;
      }
    } catch (RuntimeException e) {
      failure = e;
    }
    if (failure != null && !failing && !Thread.currentThread().isInterrupted()) {
      Names.LOG.log(
          Level.WARNING, "The times of jobs' last successes may be stale: " + failure.getMessage());
    }
    failing = failure != null;
  }

  private Set<String> takeJobsToRead() {
    if (inTurn.isEmpty()) {
      inTurn.addAll(millis.keySet());
    }
    Set<String> chosen = new HashSet<>(active);
    active.removeAll(chosen);
    for (int i = 0; i < QUIET_JOBS && !inTurn.isEmpty(); i++) {
      chosen.add(inTurn.remove());
    }
    return chosen;
  }

  private void note(LockStatus job) {
    long latest = 0;
    for (RunRecord run : job.runs()) {
      Instant finished = run.finishedAt();
      if (run.outcome() == Outcome.SUCCEEDED && finished != null) {
        latest = Math.max(latest, finished.toEpochMilli());
      }
    }
    note(job.name(), latest, job.runs().stream().anyMatch(job::isRunning));
  }
}
