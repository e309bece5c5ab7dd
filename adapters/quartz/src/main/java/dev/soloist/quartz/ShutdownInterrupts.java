package dev.soloist.quartz;

import java.lang.reflect.Field;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.core.QuartzScheduler;
import org.quartz.core.QuartzSchedulerResources;
import org.quartz.impl.StdScheduler;

/**
 * Whether a shutdown calls {@code InterruptableJob.interrupt}. Such a job usually just returns, and
 * would pass for a success. Quartz tells its listeners neither of that call, nor of the settings
 * behind it, nor whether the shutdown waits.
 */
record ShutdownInterrupts(QuartzScheduler scheduler, boolean withoutWait, boolean withWait) {
  private static final int POLLS = 100;
  private static final int POLL_MILLIS = 20;

  static ShutdownInterrupts of(Scheduler scheduler) throws SchedulerException {
    try {
      QuartzScheduler core = (QuartzScheduler) read(StdScheduler.class, "sched", scheduler);
      QuartzSchedulerResources settings =
          (QuartzSchedulerResources) read(QuartzScheduler.class, "resources", core);
      return new ShutdownInterrupts(
          core, settings.isInterruptJobsOnShutdown(), settings.isInterruptJobsOnShutdownWithWait());
    } catch (ReflectiveOperationException | RuntimeException e) {
      throw new SchedulerException("Cannot tell whether this shutdown interrupts jobs", e);
    }
  }

  private static Object read(Class<?> type, String name, Object target)
      throws ReflectiveOperationException {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field.get(target);
  }

  boolean arePossible() {
    return withoutWait || withWait;
  }

  /** Call this on the job's thread, which a shutdown that waits cannot get past. */
  boolean happened() {
    if (withoutWait == withWait) {
      return withWait;
    }
    try {
      for (int i = 0; i < POLLS && !scheduler.isShutdown(); i++) {
        Thread.sleep(POLL_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return true;
    }
    return scheduler.isShutdown() ? withoutWait : withWait;
  }
}
