package dev.soloist.examples.shop;

import dev.soloist.Lease;
import dev.soloist.spring.scheduling.SingletonJob;
import java.time.Instant;
import java.time.ZoneOffset;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Counts the charges every night, on one instance. */
@Component
class Settlement {
  private final JdbcClient jdbc;

  Settlement(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  @Scheduled(cron = "${shop.settlement.cron}", zone = "UTC")
  @SingletonJob(name = "settlement")
  void settle() {
    Instant firing = Lease.current().flatMap(Lease::firing).orElseThrow();
    jdbc.sql("insert into settlements (firing, charges) select ?, count(*) from charges")
        .param(firing.atOffset(ZoneOffset.UTC))
        .update();
  }
}
