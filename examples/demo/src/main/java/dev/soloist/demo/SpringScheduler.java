package dev.soloist.demo;

import dev.soloist.Locker;
import dev.soloist.spring.scheduling.SingletonJob;
import dev.soloist.spring.scheduling.SingletonTaskScheduler;
import java.time.Clock;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** A {@code @Scheduled} method. Guarded and unguarded differ only in the scheduler bean. */
final class SpringScheduler implements Scheduler {

  @EnableScheduling
  static class Billing {
    private final Job job;

    Billing(Job job) {
      this.job = job;
    }

    // The name is optional. It keeps demos that share a store apart.
    @SingletonJob(
        name = "${job.name}",
        catchUp = "${catchUp:}",
        retries = "${retries:}",
        retryBackoff = "${retryBackoff:}")
    @Scheduled(cron = "* * * * * *")
    public void bill() {
      job.run();
    }
  }

  @Override
  public AutoCloseable start(Job job, Clock clock, @Nullable Locker locker) {
    ThreadPoolTaskScheduler pool = new ThreadPoolTaskScheduler();
    pool.setClock(clock);
    TaskScheduler scheduler = locker == null ? pool : new SingletonTaskScheduler(pool, locker);

    AnnotationConfigApplicationContext context = contextFor(job);
    context.registerBean("taskScheduler", TaskScheduler.class, () -> scheduler);
    context.registerBean(Billing.class, () -> new Billing(job));
    context.refresh();
    return context;
  }

  static AnnotationConfigApplicationContext contextFor(Job job) {
    Map<String, Object> properties = new HashMap<>(job.options());
    properties.put("job.name", job.name());
    AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    context
        .getEnvironment()
        .getPropertySources()
        .addFirst(new MapPropertySource("demo", properties));
    return context;
  }
}
