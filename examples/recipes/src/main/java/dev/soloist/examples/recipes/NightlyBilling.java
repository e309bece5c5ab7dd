package dev.soloist.examples.recipes;

import dev.soloist.Lease;
import dev.soloist.spring.scheduling.EnableSingletonScheduling;
import dev.soloist.spring.scheduling.SingletonJob;
import java.time.Instant;
import org.springframework.context.annotation.Configuration;
import org.springframework.scheduling.annotation.Scheduled;

@Configuration
@EnableSingletonScheduling
class NightlyBilling {
  @Scheduled(cron = "0 0 2 * * *", zone = "UTC")
  @SingletonJob(name = "billing")
  void bill() {
    Instant night = Lease.current().orElseThrow().firing().orElseThrow();
    System.out.println("Billing up to " + night);
  }
}
