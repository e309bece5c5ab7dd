package dev.soloist.micrometer;

import static java.util.Objects.requireNonNull;

import dev.soloist.JobGuard;
import dev.soloist.JobResult;
import dev.soloist.LockAdmin;
import dev.soloist.LockEvent;
import dev.soloist.LockListener;
import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.spi.Settings;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Publishes one locker's meters.
 *
 * <pre>{@code
 * LockMeters meters = new LockMeters(registry);
 * Locker locker = Locker.builder(url).listener(meters).build();
 * meters.watch(locker);
 * }</pre>
 *
 * <p>The {@code name} tag is a job's name or a lock's {@linkplain dev.soloist.LockOptions#withLabel
 * label}, never a lock's name, and takes at most 500 values for each of the two.
 */
public final class LockMeters implements LockListener, AutoCloseable {
  private static final Duration DEFAULT_REFRESH = Duration.ofMinutes(1);
  private static final long OVERDUE_REFRESH_MILLIS = 1000;

  private final MeterRegistry registry;
  private final Tags common;
  private final Names names = new Names();
  private final LastSuccesses successes;
  private final OverdueJobs overdue;
  private final Incidents missed;
  private final Incidents exhausted;
  private final AtomicBoolean watching = new AtomicBoolean();

  /** Two threads, since jobs become overdue just when a read of the store hangs. */
  private final ScheduledExecutorService refresher =
      Executors.newScheduledThreadPool(
          2,
          body -> {
            Thread thread = new Thread(body, "soloist-meters");
            thread.setDaemon(true);
            return thread;
          });

  /**
   * Makes a listener that publishes to the registry.
   *
   * @param tags keys and values for every meter, which tell several lockers in one registry apart
   */
  public LockMeters(MeterRegistry registry, String... tags) {
    this.registry = requireNonNull(registry, "registry");
    this.common = Tags.of(tags);
    this.successes = new LastSuccesses(registry, common);
    this.overdue = new OverdueJobs(registry, common, names);
    this.missed = new Incidents(registry, "soloist.job.missed", "Firings that no replica ran");
    this.exhausted =
        new Incidents(
            registry, "soloist.job.retries.exhausted", "Firings that failed with no retry left");
  }

  /** As {@link #watch(Locker, Duration)}, once a minute. */
  public void watch(Locker locker) {
    watch(locker, DEFAULT_REFRESH);
  }

  /**
   * Adds the gauges of held leases and overdue jobs, and reads jobs' last successes from the store
   * in the background: now, and then at the interval until {@link #close}.
   *
   * @throws IllegalStateException on a second call
   */
  // A refresh reports its own failures, and closing cancels it.
  @SuppressWarnings("FutureReturnValueIgnored")
  public void watch(Locker locker, Duration interval) {
    long millis = Settings.positive("interval", interval).toMillis();
    LockAdmin admin = locker.admin();
    JobGuard jobs = locker.jobs();
    if (watching.getAndSet(true)) {
      throw new IllegalStateException("These meters already watch a locker. Make one per locker.");
    }
    Gauge.builder("soloist.held", locker::heldLeases)
        .description("Leases that this process holds")
        .tags(common)
        .register(registry);
    refresher.scheduleWithFixedDelay(
        () -> successes.refresh(admin), 0, millis, TimeUnit.MILLISECONDS);
    refresher.scheduleWithFixedDelay(
        () -> overdue.refresh(jobs),
        0,
        Math.min(millis, OVERDUE_REFRESH_MILLIS),
        TimeUnit.MILLISECONDS);
  }

  @Override
  public void onEvent(LockEvent event) {
    boolean job = event.firing().isPresent();
    Tags tags =
        common.and(
            "kind",
            Names.kind(job),
            "name",
            names.of(event.name(), event.label().orElse(null), job));
    switch (event.type()) {
      case ACQUIRED -> {
        count("soloist.acquired", "Locks granted", tags);
        waited(event, tags);
      }
      case BUSY -> {
        count("soloist.busy", "Locks refused, after any wait", tags);
        waited(event, tags);
      }
      case SKIPPED -> {
        String reason = word(event.result().flatMap(JobResult::skipReason).orElseThrow());
        count("soloist.skipped", "Firings that did not run here", tags.and("reason", reason));
        // A run that is skipped after its grant has had its wait timed already.
        if (event.token().isEmpty()) {
          waited(event, tags);
        }
      }
      case ABANDONED -> waited(event, tags);
      case RELEASED -> time("soloist.hold", "Time from a grant to its release", tags, event);
      case LOST -> count("soloist.lost", "Leases that ended before their work did", tags);
      case RENEWAL_FAILED -> storeError("renew", tags);
      case STORE_ERROR -> storeError(event.token().isPresent() ? "release" : "acquire", tags);
      case MISSED -> {
        HistoryEntry.Missed firings = event.missed().orElseThrow();
        missed.note(tags.and("cause", word(firings.cause())), firings.count());
      }
      case RETRIES_EXHAUSTED -> exhausted.note(tags, 1);
    }
    if (job) {
      Outcome outcome = event.result().flatMap(JobResult::outcome).orElse(null);
      successes.note(
          event.name(), outcome == Outcome.SUCCEEDED ? registry.config().clock().wallTime() : 0);
      if (outcome != null) {
        count("soloist.job.runs", "Runs that ended here", tags.and("outcome", word(outcome)));
      }
    }
  }

  private void waited(LockEvent event, Tags tags) {
    time(
        "soloist.wait",
        "Time spent asking for a lock",
        tags.and("result", word(event.type())),
        event);
  }

  private void storeError(String operation, Tags tags) {
    count("soloist.store.errors", "Failed calls to the store", tags.and("operation", operation));
  }

  private void count(String meter, String description, Tags tags) {
    Counter.builder(meter).description(description).tags(tags).register(registry).increment();
  }

  private void time(String meter, String description, Tags tags, LockEvent event) {
    Timer.builder(meter)
        .description(description)
        .tags(tags)
        .register(registry)
        .record(event.elapsed());
  }

  static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  /**
   * Stops reading the store. Events are still counted, so this may come before the locker's end.
   */
  @Override
  public void close() {
    refresher.shutdownNow();
  }
}
