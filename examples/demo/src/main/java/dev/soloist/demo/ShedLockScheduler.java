package dev.soloist.demo;

import dev.soloist.Lease;
import dev.soloist.Locker;
import dev.soloist.shedlock.SoloistLockProvider;
import dev.soloist.spring.scheduling.EnableSingletonScheduling;
import dev.soloist.spring.scheduling.SingletonJob;
import java.time.Clock;
import java.time.Instant;
import net.javacrumbs.shedlock.core.LockAssert;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.scheduling.annotation.Scheduled;

/** A {@code @SchedulerLock} method under Spring, with no {@code lockAtLeastFor}. */
final class ShedLockScheduler implements Scheduler {
  /** Inside the method, the current lease is ShedLock's, which has no firing. */
  private static final ThreadLocal<Instant> FIRING = new ThreadLocal<>();

  @EnableSingletonScheduling
  @EnableSchedulerLock(defaultLockAtMostFor = "10h")
  static class Billing {
    private final Job job;

    Billing(Job job) {
      this.job = job;
    }

    // @SingletonJob is optional. Its name keeps demos that share a store apart.
    @SingletonJob(
        name = "${job.name}",
        catchUp = "${catchUp:}",
        retries = "${retries:}",
        retryBackoff = "${retryBackoff:}")
    @SchedulerLock(name = "${job.name}")
    @Scheduled(cron = "* * * * * *")
    public void bill() {
      LockAssert.assertLocked();
      job.run(FIRING.get());
    }
  }

  @Override
  public AutoCloseable start(Job job, Clock clock, @Nullable Locker locker) {
    if (locker == null) {
      return new SpringScheduler().start(job, clock, null);
    }
    LockProvider soloist = new SoloistLockProvider(locker);
    LockProvider notingTheFiring =
        config -> {
          FIRING.set(Lease.current().flatMap(Lease::firing).orElseThrow());
          return soloist.lock(config);
        };
    AnnotationConfigApplicationContext context = SpringScheduler.contextFor(job);
    context.getBeanFactory().registerSingleton("locker", locker);
    context.registerBean(LockProvider.class, () -> notingTheFiring);
    context.registerBean(Billing.class, job);
    context.refresh();
    return context;
  }
}
