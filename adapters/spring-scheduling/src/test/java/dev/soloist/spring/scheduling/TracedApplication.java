package dev.soloist.spring.scheduling;

import dev.soloist.Lease;
import dev.soloist.Locker;
import java.io.IOException;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import reactor.core.publisher.Mono;

/**
 * Runs each of its methods until its input ends, and prints the lease that the method had. The
 * unmarked ones reach the scheduler as they do without Soloist.
 */
@EnableSingletonScheduling
class TracedApplication {
  public static void main(String[] args) throws IOException {
    try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
      context.registerBean(Locker.class, () -> Locker.open("memory:"));
      context.registerBean(ThreadPoolTaskScheduler.class);
      context.register(TracedApplication.class);
      context.refresh();
      System.in.read();
    }
  }

  @Scheduled(cron = "* * * * * *", zone = "UTC")
  @SingletonJob(name = "cron")
  void markedCron() {
    report("cron");
  }

  @Scheduled(cron = "* * * * * *", zone = "UTC")
  void plainCron() {}

  @Scheduled(fixedDelayString = "1d")
  @SingletonJob(name = "delay")
  void markedDelay() {
    report("delay");
  }

  @Scheduled(fixedDelayString = "1d")
  void plainDelay() {}

  @Scheduled(fixedDelayString = "1d")
  @SingletonJob(name = "reactive")
  Mono<Void> reactive() {
    return Mono.fromRunnable(() -> report("reactive"));
  }

  private static void report(String job) {
    System.out.println(job + " ran under " + Lease.current().map(Lease::name).orElse("no lease"));
  }
}
