package dev.soloist.demo;

import dev.soloist.Locker;
import dev.soloist.quartz.SingletonJobListener;
import java.time.Clock;
import org.jspecify.annotations.Nullable;
import org.quartz.CronScheduleBuilder;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.SchedulerException;
import org.quartz.TriggerBuilder;
import org.quartz.impl.StdSchedulerFactory;

/** A cron trigger in a RAMJobStore. Guarded and unguarded differ only in the listener. */
final class QuartzScheduler implements Scheduler {

  private record Billing(Job job) implements org.quartz.Job {
    @Override
    public void execute(JobExecutionContext context) {
      job.run();
    }
  }

  @Override
  public AutoCloseable start(Job job, Clock clock, @Nullable Locker locker)
      throws SchedulerException {
    org.quartz.Scheduler scheduler = StdSchedulerFactory.getDefaultScheduler();
    if (locker != null) {
      SingletonJobListener.register(scheduler, locker);
    }
    scheduler.setJobFactory((fired, owner) -> new Billing(job));
    JobBuilder billing = JobBuilder.newJob(Billing.class).withIdentity(job.name());
    job.options().forEach((option, value) -> billing.usingJobData("soloist." + option, value));
    scheduler.scheduleJob(
        billing.build(),
        TriggerBuilder.newTrigger()
            .withSchedule(CronScheduleBuilder.cronSchedule("* * * * * ?"))
            .build());
    scheduler.start();
    return () -> scheduler.shutdown(true);
  }
}
