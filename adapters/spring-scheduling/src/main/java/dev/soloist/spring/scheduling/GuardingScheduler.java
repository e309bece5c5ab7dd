package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNullElse;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.PeriodicTrigger;

/** Turns each kind of schedule into firings, and passes unguarded tasks on as they are. */
final class GuardingScheduler implements TaskScheduler {
  private final TaskScheduler delegate;
  private final Function<Runnable, @Nullable Job> jobs;
  private final Schedules schedules;

  /** The function returns null for a task that is not to be guarded here. */
  GuardingScheduler(
      TaskScheduler delegate, Function<Runnable, @Nullable Job> jobs, Schedules schedules) {
    this.delegate = delegate;
    this.jobs = jobs;
    this.schedules = schedules;
  }

  @Override
  public Clock getClock() {
    return delegate.getClock();
  }

  @Override
  public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
    Job job = trigger instanceof Probe ? null : jobs.apply(task);
    if (job == null) {
      return delegate.schedule(task, trigger);
    }
    // Its times count from this replica's start. A subclass may compute them in any way.
    if (trigger instanceof PeriodicTrigger periodic
        && trigger.getClass() == PeriodicTrigger.class) {
      Instant start =
          now(job).plus(requireNonNullElse(periodic.getInitialDelayDuration(), Duration.ZERO));
      return periodic.isFixedRate()
          ? atRate(job, start, periodic.getPeriodDuration())
          : withDelay(job, start, periodic.getPeriodDuration());
    }
    ChainedFuture chain = follow(job, new TriggerTimetable(job.name(), trigger));
    return chain.hasStarted() ? chain : null;
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable task, Instant start) {
    Job job = jobs.apply(task);
    return job == null
        ? delegate.schedule(task, start)
        : begin(job, Descriptions.ONCE, start, schedule -> schedule.runOnce(start));
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant start, Duration period) {
    Job job = jobs.apply(task);
    return job == null
        ? delegate.scheduleAtFixedRate(task, start, period)
        : atRate(job, start, period);
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
    Job job = jobs.apply(task);
    return job == null ? delegate.scheduleAtFixedRate(task, period) : atRate(job, now(job), period);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant start, Duration delay) {
    Job job = jobs.apply(task);
    return job == null
        ? delegate.scheduleWithFixedDelay(task, start, delay)
        : withDelay(job, start, delay);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
    Job job = jobs.apply(task);
    return job == null
        ? delegate.scheduleWithFixedDelay(task, delay)
        : withDelay(job, now(job), delay);
  }

  /** Cancels the coming firings, which a pool that awaits its termination would wait for. */
  void cancelAll() {
    schedules.cancelAllOn(delegate);
  }

  /** See {@link RunningJobs#drain}. */
  void drain(Duration schedulerWait) {
    schedules.drain(Duration.ZERO, schedulerWait);
  }

  private ChainedFuture atRate(Job job, Instant start, Duration period) {
    return follow(job, new FixedRateTimetable(start, period));
  }

  private ChainedFuture follow(Job job, Timetable timetable) {
    return begin(job, timetable.description(), null, schedule -> schedule.follow(timetable));
  }

  private ChainedFuture withDelay(Job job, Instant start, Duration delay) {
    return begin(
        job, Descriptions.ofDelay(delay), null, schedule -> schedule.repeatWithDelay(start, delay));
  }

  private ChainedFuture begin(
      Job job, String description, @Nullable Instant onlyTime, Consumer<GuardedSchedule> start) {
    Schedules.Entry entry = schedules.add(job, description, onlyTime, delegate);
    try {
      start.accept(new GuardedSchedule(delegate, job, description, entry, clockFor(job)));
    } catch (RuntimeException e) {
      entry.chain.cancel(false);
      throw e;
    }
    return entry.chain;
  }

  private Instant now(Job job) {
    return clockFor(job).instant();
  }

  private Clock clockFor(Job job) {
    return Probe.send(delegate, job.asTask(() -> {})).clock();
  }
}
