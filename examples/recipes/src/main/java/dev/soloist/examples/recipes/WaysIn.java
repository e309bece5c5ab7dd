package dev.soloist.examples.recipes;

import dev.soloist.Locker;
import dev.soloist.quartz.SingletonJobListener;
import dev.soloist.shedlock.SoloistLockProvider;
import dev.soloist.spring.scheduling.SingletonTaskScheduler;
import net.javacrumbs.shedlock.core.LockProvider;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** The README's three ways in. */
class WaysIn {
  @Bean
  Locker locker() {
    return Locker.open("redis://localhost:6379");
  }

  @Bean // Spring: every @Scheduled method now runs on one replica
  TaskScheduler taskScheduler(Locker locker) {
    return new SingletonTaskScheduler(new ThreadPoolTaskScheduler(), locker);
  }

  @Bean // ShedLock: keep your @SchedulerLock methods
  LockProvider lockProvider(Locker locker) {
    return new SoloistLockProvider(locker);
  }

  void guard(Scheduler quartz, Locker locker) throws SchedulerException {
    SingletonJobListener.register(quartz, locker); // Quartz: no clustering tables
  }
}
