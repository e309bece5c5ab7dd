package dev.soloist.release;

import dev.soloist.Locker;
import dev.soloist.spring.scheduling.SingletonTaskScheduler;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

@EnableScheduling
class SpringUser {
  @Bean
  TaskScheduler taskScheduler(Locker locker) {
    return new SingletonTaskScheduler(new ThreadPoolTaskScheduler(), locker);
  }

  @Scheduled(cron = "* * * * * *", zone = "UTC")
  void job() {
    Proof.job();
  }

  public static void main(String[] args) {
    AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    context.registerBean(Locker.class, () -> Locker.open(args[0]));
    context.register(SpringUser.class);
    context.refresh();
    Proof.exit();
  }
}
