package dev.soloist.release;

import dev.soloist.spring.scheduling.SingletonJob;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

@EnableAutoConfiguration
@EnableScheduling
class BootUser {
  @Scheduled(cron = "* * * * * *", zone = "UTC")
  @SingletonJob(name = "boot")
  void job() {
    Proof.job();
  }

  public static void main(String[] args) {
    SpringApplication.run(BootUser.class, "--soloist.url=" + args[0]);
    Proof.exit();
  }
}
