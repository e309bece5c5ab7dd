package dev.soloist.release;

import dev.soloist.Locker;
import dev.soloist.quartz.SingletonJobListener;
import org.quartz.CronScheduleBuilder;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.TriggerBuilder;
import org.quartz.impl.StdSchedulerFactory;

/** Public, as Quartz makes it by reflection. */
public final class QuartzUser implements Job {
  @Override
  public void execute(JobExecutionContext context) {
    Proof.job();
  }

  public static void main(String[] args) throws SchedulerException {
    Scheduler scheduler = StdSchedulerFactory.getDefaultScheduler();
    SingletonJobListener.register(scheduler, Locker.open(args[0]));
    scheduler.scheduleJob(
        JobBuilder.newJob(QuartzUser.class).withIdentity("quartz").build(),
        TriggerBuilder.newTrigger()
            .withSchedule(CronScheduleBuilder.cronSchedule("* * * * * ?"))
            .build());
    scheduler.start();
    Proof.exit();
  }
}
