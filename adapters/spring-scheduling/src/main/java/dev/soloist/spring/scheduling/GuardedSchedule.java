package dev.soloist.spring.scheduling;

import dev.soloist.Firing;
import dev.soloist.JobGuard;
import dev.soloist.JobRun;
import dev.soloist.spi.Settings;
import dev.soloist.spring.scheduling.Timetable.Tick;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.TriggerContext;
import org.springframework.scheduling.support.SimpleTriggerContext;

/** One job on one schedule: has the real scheduler call for each firing, and contends for it. */
final class GuardedSchedule {
  private static final Logger LOG = System.getLogger(SingletonTaskScheduler.class.getName());

  private final TaskScheduler scheduler;
  private final JobGuard guard;
  private final Job job;
  private final @Nullable String id;
  private final ChainedFuture chain;
  private final Clock clock;

  GuardedSchedule(
      TaskScheduler scheduler,
      JobGuard guard,
      Job job,
      @Nullable String id,
      ChainedFuture chain,
      Clock clock) {
    this.scheduler = scheduler;
    this.guard = guard;
    this.job = job;
    this.id = id;
    this.chain = chain;
    this.clock = clock;
    // Refuses a bad id now, and not at the first firing.
    onSchedule(Firing.at(Instant.EPOCH));
  }

  void follow(Timetable timetable) {
    follow(timetable, new SimpleTriggerContext(clock), null);
  }

  /**
   * Gives each firing a task of its own that knows its nominal time, so no hand-off, rejected or
   * out of order, can pair a run with another's time. The scheduler still decides when the next
   * time is computed, by asking this firing's trigger a second time.
   */
  private void follow(Timetable timetable, TriggerContext context, @Nullable Tick previous) {
    Tick tick = timetable.next(context, previous);
    if (tick == null) {
      chain.end();
      return;
    }
    Trigger once =
        asked -> {
          if (asked.lastScheduledExecution() == null) {
            return tick.due();
          }
          follow(timetable, asked, tick);
          return null;
        };
    chain.advance(() -> scheduler.schedule(task(() -> contend(Firing.at(tick.nominal()))), once));
  }

  /** Keeps the scheduler's own fixed delay, and restarts it when another replica has run since. */
  void repeatWithDelay(Instant start, Duration delay) {
    Firing firing = Firing.fixedDelay(delay);
    Runnable attempt = () -> contend(firing).ifPresent(rest -> postpone(rest, delay));
    chain.replace(() -> scheduler.scheduleWithFixedDelay(task(attempt), start, delay));
  }

  private void postpone(Duration rest, Duration delay) {
    try {
      repeatWithDelay(clock.instant().plus(rest), delay);
    } catch (RejectedExecutionException e) {
      LOG.log(Level.DEBUG, () -> label() + " is not postponed: its scheduler is shutting down", e);
    }
  }

  void runOnce(Instant start) {
    Duration window = job.onceWithin();
    Firing firing = window == null ? Firing.at(start) : Firing.fixedDelay(window);
    Runnable attempt =
        () -> {
          chain.end();
          if (contend(firing).isPresent()) {
            LOG.log(
                Level.INFO, label() + " is skipped: a replica ran it within the last " + window);
          }
        };
    chain.advance(() -> scheduler.schedule(task(attempt), start));
  }

  /** Runs the job if this replica wins. Returns the rest of a delay that has not passed. */
  private Optional<Duration> contend(Firing firing) {
    if (chain.isCalledOff()) {
      return Optional.empty();
    }
    JobRun run = guard.begin(job.name(), onSchedule(firing), job.options(), () -> rerun(firing));
    ReactiveMethod reactive = job.reactive();
    if (reactive == null || run.skipped().isPresent()) {
      return run.execute(lease -> job.task().run()).dueIn();
    }
    reactive.start(run);
    return Optional.empty();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Failures go to the scheduler's error handler.
  private void rerun(Firing firing) {
    try {
      scheduler.schedule(task(() -> contend(firing)), clock.instant());
    } catch (RejectedExecutionException e) {
      LOG.log(Level.WARNING, label() + " cannot be rerun here: its scheduler refused it", e);
    }
  }

  private Firing onSchedule(Firing firing) {
    return id == null ? firing : firing.withSchedule(id);
  }

  private Runnable task(Runnable action) {
    return new Unguarded(action, job.task());
  }

  private String label() {
    return "Job " + Settings.quote(job.name());
  }
}
