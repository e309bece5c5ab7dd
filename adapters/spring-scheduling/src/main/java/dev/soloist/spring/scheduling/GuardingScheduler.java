package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.soloist.JobGuard;
import dev.soloist.spi.Settings;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.PeriodicTrigger;

/** Turns each kind of schedule into firings, and passes unguarded tasks on as they are. */
final class GuardingScheduler implements TaskScheduler {
  private final TaskScheduler delegate;
  private final JobGuard guard;
  private final JobReader jobs;
  private final Map<Key, ChainedFuture> live = new ConcurrentHashMap<>();

  /** Two tasks with equal keys would take each other's firings. */
  private record Key(String job, @Nullable String schedule, @Nullable Instant onlyFiring) {}

  GuardingScheduler(TaskScheduler delegate, JobGuard guard, JobReader jobs) {
    this.delegate = delegate;
    this.guard = guard;
    this.jobs = jobs;
  }

  @Override
  public Clock getClock() {
    return delegate.getClock();
  }

  @Override
  public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
    Job job = jobs.read(task);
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
    Job job = jobs.read(task);
    return job == null
        ? delegate.schedule(task, start)
        : begin(
            job,
            "once",
            job.onceWithin() == null ? start : null,
            schedule -> schedule.runOnce(start));
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant start, Duration period) {
    Job job = jobs.read(task);
    return job == null
        ? delegate.scheduleAtFixedRate(task, start, period)
        : atRate(job, start, period);
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
    Job job = jobs.read(task);
    return job == null ? delegate.scheduleAtFixedRate(task, period) : atRate(job, now(job), period);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant start, Duration delay) {
    Job job = jobs.read(task);
    return job == null
        ? delegate.scheduleWithFixedDelay(task, start, delay)
        : withDelay(job, start, delay);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
    Job job = jobs.read(task);
    return job == null
        ? delegate.scheduleWithFixedDelay(task, delay)
        : withDelay(job, now(job), delay);
  }

  /** Cancels the coming firings, which a pool that awaits its termination would wait for. */
  void cancelAll() {
    live.values().forEach(chain -> chain.cancel(false));
  }

  private ChainedFuture atRate(Job job, Instant start, Duration period) {
    return follow(job, new FixedRateTimetable(start, period));
  }

  private ChainedFuture follow(Job job, Timetable timetable) {
    return begin(job, timetable.description(), null, schedule -> schedule.follow(timetable));
  }

  private ChainedFuture withDelay(Job job, Instant start, Duration delay) {
    return begin(job, "delay " + delay, null, schedule -> schedule.repeatWithDelay(start, delay));
  }

  private ChainedFuture begin(
      Job job, String description, @Nullable Instant onlyFiring, Consumer<GuardedSchedule> start) {
    Key key = new Key(job.name(), job.scheduleId().apply(description), onlyFiring);
    ChainedFuture chain = new ChainedFuture(ended -> live.remove(key, ended));
    // A chain can die unnoticed, as when its trigger or the error handler throws.
    ChainedFuture other = live.get(key);
    if (other != null && other.hasStarted() && other.isDone()) {
      other.end();
    }
    if (live.putIfAbsent(key, chain) != null) {
      throw new IllegalArgumentException(
          "Job "
              + Settings.quote(job.name())
              + " is scheduled twice, so one task would take the other's firings. Give each its own"
              + " name with @SingletonJob(name = ...) or SingletonTask.named; two beans of one"
              + " class need the latter. For one job on several schedules, repeat @Scheduled with"
              + " different schedules, or use SingletonTask.withSchedule");
    }
    try {
      start.accept(new GuardedSchedule(delegate, guard, job, key.schedule(), chain, clockFor(job)));
    } catch (RuntimeException e) {
      chain.end();
      throw e;
    }
    return chain;
  }

  private Instant now(Job job) {
    return clockFor(job).instant();
  }

  /** Spring's router reports the system clock. Only a trigger gets to see its target's. */
  @SuppressWarnings("FutureReturnValueIgnored") // The trigger never fires, so there is none.
  private Clock clockFor(Job job) {
    AtomicReference<Clock> clock = new AtomicReference<>(delegate.getClock());
    delegate.schedule(
        new Unguarded(() -> {}, job.task()),
        context -> {
          clock.set(context.getClock());
          return null;
        });
    return requireNonNull(clock.get());
  }
}
