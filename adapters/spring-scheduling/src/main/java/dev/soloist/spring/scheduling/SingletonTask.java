package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNull;

import dev.soloist.JobOptions;
import dev.soloist.Lease;
import dev.soloist.spi.Settings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.SchedulingAwareRunnable;

/**
 * Gives a task that is submitted in code the name by which replicas know it. Immutable.
 *
 * <pre>{@code
 * dynamicJobs.scheduleCron(SingletonTask.named("billing", billing::run), "@daily", UTC);
 * }</pre>
 */
public final class SingletonTask implements SchedulingAwareRunnable {
  final String name;
  final JobOptions options;
  final @Nullable String schedule;
  final @Nullable Duration onceWithin;
  private final Runnable task;

  private SingletonTask(
      String name,
      Runnable task,
      JobOptions options,
      @Nullable String schedule,
      @Nullable Duration onceWithin) {
    this.name = name;
    this.task = task;
    this.options = options;
    this.schedule = schedule;
    this.onceWithin = onceWithin;
  }

  /** Names a task. It must have done its work when {@code run} returns. */
  public static SingletonTask named(String name, Runnable task) {
    return new SingletonTask(
        Settings.name("job name", name),
        requireNonNull(task, "task"),
        JobOptions.defaults(),
        null,
        null);
  }

  /** Returns a task that a {@link SingletonTaskScheduler} runs unguarded, on every replica. */
  public static Runnable everyReplica(Runnable task) {
    return new Unguarded(requireNonNull(task, "task"), task);
  }

  SingletonTask withTask(Runnable other) {
    return new SingletonTask(name, other, options, schedule, onceWithin);
  }

  /** Returns this task with these options. */
  public SingletonTask withOptions(JobOptions options) {
    return new SingletonTask(name, task, requireNonNull(options, "options"), schedule, onceWithin);
  }

  /**
   * Returns this task for one of several schedules under its name. They share the lock, and each
   * has its own firings.
   *
   * @param id the same on every replica
   */
  public SingletonTask withSchedule(String id) {
    return new SingletonTask(name, task, options, Settings.name("schedule id", id), onceWithin);
  }

  /**
   * Returns a one-shot task that is skipped if any replica ran it within this time. Use it where
   * replicas compute different start times, as with "now plus ten seconds". Without it, the start
   * time is the firing.
   */
  public SingletonTask onceWithin(Duration window) {
    return new SingletonTask(
        name, task, options, schedule, Settings.positive("onceWithin", window));
  }

  /**
   * Runs the task.
   *
   * @throws IllegalStateException if this thread does not hold the job's lock, as on a scheduler
   *     that guards nothing
   */
  @Override
  public void run() {
    if (Lease.current().filter(lease -> lease.name().equals(name)).isEmpty()) {
      throw new IllegalStateException(
          "Job "
              + Settings.quote(name)
              + " was not run, because its scheduler does not guard it; give it to the"
              + " DynamicJobs bean, or to a SingletonTaskScheduler");
    }
    task.run();
  }

  @Override
  public @Nullable String getQualifier() {
    return Unguarded.qualifierOf(task);
  }

  @Override
  public boolean isLongLived() {
    return Unguarded.isLongLived(task);
  }

  @Override
  public String toString() {
    return name;
  }
}
