package dev.soloist.spring.boot.aot;

import dev.soloist.Lease;
import dev.soloist.spring.aop.DistributedLock;
import dev.soloist.spring.scheduling.Leader;
import dev.soloist.spring.scheduling.SingletonJob;
import java.io.IOException;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobDetail;
import org.quartz.JobExecutionContext;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;
import org.springframework.aot.AotDetector;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** In a package of its own, so that generated code has no more access than a user's has. */
@SpringBootApplication
@EnableScheduling
public class AotService {

  @RestController
  static class Shop {
    @Scheduled(fixedRateString = "P3650D")
    @SingletonJob(name = "billing")
    void bill() {
      System.out.println("scheduled method under " + lease());
    }

    @Leader(name = "outbox")
    void relay() {
      System.out.println("leader under " + lease());
    }

    @GetMapping("/pay")
    @DistributedLock(key = "payment")
    public String pay() {
      return "paid under " + lease();
    }
  }

  public static class Report implements Job {
    @Override
    public void execute(JobExecutionContext context) {
      System.out.println("Quartz job under " + lease());
    }
  }

  private static String lease() {
    return Lease.current().map(Lease::name).orElse("no lock");
  }

  @Bean
  JobDetail report() {
    return JobBuilder.newJob(Report.class).withIdentity("report").storeDurably().build();
  }

  @Bean
  Trigger now() {
    return TriggerBuilder.newTrigger().forJob("report").build();
  }

  /** Runs until its input is closed. */
  public static void main(String[] arguments) throws IOException {
    try (var context = SpringApplication.run(AotService.class, arguments)) {
      System.out.println("ready, from generated code: " + AotDetector.useGeneratedArtifacts());
      System.in.readAllBytes();
    }
  }
}
