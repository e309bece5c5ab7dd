package dev.soloist.examples.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.ManualClock;
import dev.soloist.examples.recipes.Shop.FakeTenants;
import dev.soloist.spring.scheduling.ManualTaskScheduler;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.test.annotation.DirtiesContext;

@SpringBootTest(properties = "soloist.url=memory:")
@DirtiesContext(classMode = DirtiesContext.ClassMode.AFTER_EACH_TEST_METHOD)
class BillingTest {
  @TestConfiguration
  static class Time {
    @Bean
    ManualTaskScheduler taskScheduler() {
      return new ManualTaskScheduler(new ManualClock(Instant.parse("2030-01-01T23:00:00Z")));
    }
  }

  @Autowired ManualTaskScheduler scheduler;
  @Autowired FakeTenants tenants;

  @Test
  void billsEveryNightWhateverHappens() {
    ManualClock clock = scheduler.getClock();

    tenants.failing = true;
    clock.advance(Duration.ofHours(1).plusSeconds(1)); // the firing throws
    assertThat(tenants.billed).isEmpty();

    tenants.failing = false;
    clock.advance(Duration.ofMinutes(1)); // its retry
    assertThat(tenants.billed).containsExactly("01-02");

    clock.jump(Duration.ofHours(30)); // an outage over midnight
    clock.advance(Duration.ofMinutes(1)); // the catch-up
    assertThat(tenants.billed).containsExactly("01-02", "01-03");
  }
}
