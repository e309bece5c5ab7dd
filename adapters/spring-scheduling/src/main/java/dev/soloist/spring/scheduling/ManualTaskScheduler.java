package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNull;

import dev.soloist.ManualClock;
import dev.soloist.spi.Settings;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Delayed;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.TriggerContext;
import org.springframework.scheduling.support.SimpleTriggerContext;
import org.springframework.scheduling.support.TaskUtils;

/**
 * A scheduler for tests, without a thread: its tasks run on the thread that moves a {@link
 * ManualClock}, and have ended when that call returns. What a task throws is logged. Give the
 * locker the same clock; as a bean, the Boot starter does so for a memory store.
 */
public final class ManualTaskScheduler implements TaskScheduler {
  private final ManualClock clock;

  /** Makes a scheduler that follows this clock. */
  public ManualTaskScheduler(ManualClock clock) {
    this.clock = requireNonNull(clock, "clock");
  }

  @Override
  public ManualClock getClock() {
    return clock;
  }

  @Override
  public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
    Instant first = trigger.nextExecution(new SimpleTriggerContext(clock));
    return first == null ? null : start(task, first, trigger::nextExecution);
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable task, Instant startTime) {
    return start(task, startTime, last -> null);
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant startTime, Duration period) {
    Settings.positive("period", period);
    return start(
        task, startTime, last -> requireNonNull(last.lastScheduledExecution()).plus(period));
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
    return scheduleAtFixedRate(task, clock.instant(), period);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable task, Instant startTime, Duration delay) {
    Settings.positive("delay", delay);
    return start(task, startTime, last -> clock.instant().plus(delay));
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
    return scheduleWithFixedDelay(task, clock.instant(), delay);
  }

  private ScheduledFuture<?> start(
      Runnable task, Instant first, Function<TriggerContext, @Nullable Instant> next) {
    if (task instanceof SingletonTask) {
      throw new IllegalArgumentException(
          "Job "
              + Settings.quote(task.toString())
              + " would not be guarded on this scheduler. Give it to the DynamicJobs bean");
    }
    Series series = new Series(TaskUtils.decorateTaskWithErrorHandler(task, null, true), next);
    series.runAt(first);
    return series;
  }

  /** The runs of one task. */
  private final class Series extends CompletableFuture<Boolean>
      implements ScheduledFuture<Boolean> {
    private final Runnable task;
    private final Function<TriggerContext, @Nullable Instant> next;
    private volatile Instant due = clock.instant();
    private volatile Runnable cancelAlarm = () -> {};

    Series(Runnable task, Function<TriggerContext, @Nullable Instant> next) {
      this.task = task;
      this.next = next;
    }

    void runAt(Instant time) {
      due = time;
      cancelAlarm = clock.schedule(time, this::run);
    }

    private void run() {
      if (isDone()) {
        return;
      }
      Instant started = clock.instant();
      task.run();
      SimpleTriggerContext last = new SimpleTriggerContext(clock);
      last.update(due, started, clock.instant());
      Instant time = isDone() ? null : next.apply(last);
      if (time == null) {
        complete(true);
      } else {
        runAt(time);
      }
    }

    @Override
    public boolean cancel(boolean interrupt) {
      cancelAlarm.run();
      return super.cancel(interrupt);
    }

    @Override
    public long getDelay(TimeUnit unit) {
      return unit.convert(Duration.between(clock.instant(), due));
    }

    @Override
    public int compareTo(Delayed other) {
      return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
    }
  }
}
