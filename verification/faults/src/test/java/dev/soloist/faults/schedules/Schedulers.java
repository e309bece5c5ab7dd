package dev.soloist.faults.schedules;

import dev.soloist.Locker;
import dev.soloist.quartz.SingletonJobListener;
import dev.soloist.spring.scheduling.SingletonJob;
import dev.soloist.spring.scheduling.SingletonTaskScheduler;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import java.util.UUID;
import java.util.function.Consumer;
import org.quartz.CronScheduleBuilder;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.TriggerBuilder;
import org.quartz.impl.DirectSchedulerFactory;
import org.quartz.simpl.RAMJobStore;
import org.quartz.simpl.SimpleThreadPool;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Schedules jobs as an application would. The work is given the name of its job. */
final class Schedulers {
  private Schedulers() {}

  @EnableScheduling
  static class SpringJob {
    private final Runnable work;

    SpringJob(Runnable work) {
      this.work = work;
    }

    @Scheduled(cron = "${cron}", zone = "UTC")
    @SingletonJob(
        name = "${name}",
        lease = "${lease:}",
        catchUp = "${catchUp:}",
        maxAttempts = "${maxAttempts:}",
        retries = "${retries:}",
        retryBackoff = "${retryBackoff:}",
        spread = "${spread:}")
    public void run() {
      work.run();
    }
  }

  private record QuartzJob(Consumer<String> work) implements Job {
    @Override
    public void execute(JobExecutionContext context) {
      work.accept(context.getJobDetail().getKey().getName());
    }
  }

  static AutoCloseable startSpring(Locker locker, JobSpec job, Consumer<String> work) {
    Map<String, Object> properties = new HashMap<>(job.options());
    properties.put("name", job.name());
    properties.put("cron", job.cron());
    AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    context
        .getEnvironment()
        .getPropertySources()
        .addFirst(new MapPropertySource("job", properties));
    context.registerBean(
        "taskScheduler",
        TaskScheduler.class,
        () -> new SingletonTaskScheduler(new ThreadPoolTaskScheduler(), locker));
    context.registerBean(SpringJob.class, () -> new SpringJob(() -> work.accept(job.name())));
    context.refresh();
    return context;
  }

  static AutoCloseable startQuartz(Locker locker, List<JobSpec> jobs, Consumer<String> work)
      throws SchedulerException {
    String name = UUID.randomUUID().toString();
    DirectSchedulerFactory factory = DirectSchedulerFactory.getInstance();
    factory.createScheduler(
        name, name, new SimpleThreadPool(4, Thread.NORM_PRIORITY), new RAMJobStore());
    Scheduler scheduler = factory.getScheduler(name);
    scheduler.setJobFactory((fired, owner) -> new QuartzJob(work));
    for (JobSpec job : jobs) {
      JobBuilder detail = JobBuilder.newJob(QuartzJob.class).withIdentity(job.name());
      job.options().forEach((option, value) -> detail.usingJobData("soloist." + option, value));
      CronScheduleBuilder cron =
          CronScheduleBuilder.cronSchedule(job.cron()).inTimeZone(TimeZone.getTimeZone("UTC"));
      scheduler.scheduleJob(detail.build(), TriggerBuilder.newTrigger().withSchedule(cron).build());
    }
    SingletonJobListener.register(scheduler, locker);
    scheduler.start();
    return () -> {
      SingletonJobListener.drain(scheduler);
      scheduler.shutdown(false);
    };
  }
}
