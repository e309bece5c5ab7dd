package dev.soloist.demo;

import java.time.Duration;
import java.util.Locale;

/** The schedulers that {@code --scheduler} can name. */
enum SchedulerKind {
  SPRING,
  QUARTZ,
  SHEDLOCK,
  JOBRUNR;

  Scheduler create() {
    return switch (this) {
      case SPRING -> new SpringScheduler();
      case QUARTZ -> new QuartzScheduler();
      case SHEDLOCK -> new ShedLockScheduler();
      case JOBRUNR -> new JobRunrScheduler();
    };
  }

  /** JobRunr's adapter is a mutex between different jobs, all of which must run. */
  boolean oncePerTick() {
    return this != JOBRUNR;
  }

  /**
   * Long enough for jobs to collide where that is the point, and otherwise too short for a lock.
   */
  Duration jobLength() {
    return Duration.ofMillis(oncePerTick() ? 5 : 200);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
