package dev.soloist.spring.scheduling;

import java.time.Clock;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.TriggerContext;

/** A trigger that never fires. It learns where a task goes, which Spring's router does not tell. */
final class Probe implements Trigger {
  private Clock clock;
  private @Nullable SingletonTaskScheduler decorator;

  private Probe(Clock clock) {
    this.clock = clock;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The trigger never fires, so there is none.
  static Probe send(TaskScheduler scheduler, Runnable task) {
    Probe probe = new Probe(scheduler.getClock());
    scheduler.schedule(task, probe);
    return probe;
  }

  @Override
  public @Nullable Instant nextExecution(TriggerContext context) {
    clock = context.getClock();
    return null;
  }

  void passes(SingletonTaskScheduler scheduler) {
    if (decorator == null) {
      decorator = scheduler;
    }
  }

  /** Returns the clock of the scheduler that would run the task. */
  Clock clock() {
    return clock;
  }

  /** Returns the first decorator on the way there. */
  @Nullable SingletonTaskScheduler decorator() {
    return decorator;
  }
}
