package dev.soloist.spring.scheduling;

import dev.soloist.Firing;
import dev.soloist.JobResult;
import dev.soloist.JobRun;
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
  private final Job job;
  private final String description;
  private final Schedules.Entry entry;
  private final ChainedFuture chain;
  private final Clock clock;

  GuardedSchedule(
      TaskScheduler scheduler, Job job, String description, Schedules.Entry entry, Clock clock) {
    this.scheduler = scheduler;
    this.job = job;
    this.description = description;
    this.entry = entry;
    this.chain = entry.chain;
    this.clock = clock;
    // Refuses a bad id now, and not at the first firing.
    job.identity().onSchedule(Firing.at(Instant.EPOCH), description);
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
    chain.advance(
        () -> scheduler.schedule(job.asTask(() -> contend(Firing.at(tick.nominal()))), once));
  }

  /** Keeps the scheduler's own fixed delay, and restarts it when another replica has run since. */
  void repeatWithDelay(Instant start, Duration delay) {
    Firing firing = Firing.fixedDelay(delay);
    Runnable attempt =
        () -> contend(firing).flatMap(JobResult::dueIn).ifPresent(rest -> postpone(rest, delay));
    chain.replace(() -> scheduler.scheduleWithFixedDelay(job.asTask(attempt), start, delay));
  }

  private void postpone(Duration rest, Duration delay) {
    try {
      repeatWithDelay(clock.instant().plus(rest), delay);
    } catch (RejectedExecutionException e) {
      LOG.log(
          Level.DEBUG, () -> job.label() + " is not postponed: its scheduler is shutting down", e);
    }
  }

  void runOnce(Instant start) {
    new OneTimeTask(scheduler, job, entry, clock, start, this::contend).schedule();
  }

  private Optional<JobResult> contend(Firing firing) {
    return contend(firing, () -> {});
  }

  /**
   * Runs the job if this replica wins.
   *
   * @param onStart called just before a job that runs on this thread
   * @return empty if the schedule has ended, or the job goes on without this thread
   */
  private Optional<JobResult> contend(Firing firing, Runnable onStart) {
    RunningJobs.Entry running =
        chain.isCalledOff() ? null : entry.running().enter(job.guard().drainTimeout());
    if (running == null) {
      return Optional.empty();
    }
    boolean goesOn = false;
    try {
      Firing claimed = job.identity().onSchedule(firing, description);
      JobRun run = job.guard().begin(job.name(), claimed, job.options(), () -> rerun(firing));
      if (run.skipped().isPresent()) {
        return run.skipped();
      }
      if (!running.admit(run)) {
        run.giveBack();
        return Optional.empty();
      }
      ReactiveMethod reactive = job.reactive();
      if (reactive == null) {
        return Optional.of(run.execute(lease -> runBody(run, onStart)));
      }
      reactive.start(run, running);
      goesOn = true;
      return Optional.empty();
    } finally {
      if (!goesOn) {
        running.close();
      }
    }
  }

  private void runBody(JobRun run, Runnable onStart) {
    onStart.run();
    MethodTask method = job.method();
    if (method == null) {
      job.task().run();
    } else {
      BodyWatch.call(method, job.task(), run);
    }
  }

  /** With a trigger, as the firing had, since OpenTelemetry's agent traces no other single task. */
  @SuppressWarnings("FutureReturnValueIgnored") // Failures go to the scheduler's error handler.
  private void rerun(Firing firing) {
    try {
      scheduler.schedule(
          job.asTask(() -> contend(firing)),
          asked -> asked.lastScheduledExecution() == null ? clock.instant() : null);
    } catch (RejectedExecutionException e) {
      LOG.log(Level.WARNING, job.label() + " cannot be rerun here: its scheduler refused it", e);
    }
  }
}
