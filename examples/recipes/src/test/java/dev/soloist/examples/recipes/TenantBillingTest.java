package dev.soloist.examples.recipes;

import static java.time.ZoneOffset.UTC;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Locker;
import dev.soloist.examples.recipes.Shop.FakeTenants;
import dev.soloist.examples.recipes.TenantBilling.Tenant;
import dev.soloist.spring.scheduling.ManualTaskScheduler;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.annotation.DirtiesContext;

@SpringBootTest(properties = "soloist.enabled=false")
@Import(BillingTest.Time.class)
@DirtiesContext
class TenantBillingTest {
  @Autowired ManualTaskScheduler scheduler;
  @Autowired FakeTenants tenants;
  @Autowired Locker locker;

  @Test
  void followsTenantsThatComeAndGoPastOneWithABadCron() {
    scheduler.getClock().advance(Duration.ofMinutes(55));

    tenants.all.clear();
    tenants.all.add(new Tenant("bad", "daily", UTC));
    tenants.all.add(new Tenant("b", "@daily", UTC));
    scheduler.getClock().advance(Duration.ofMinutes(7));

    assertThat(tenants.billed).containsExactly("01-02");
    assertThat(locker.admin().history("billing:b")).hasSize(1);
    assertThat(locker.admin().registered("billing:a").orElseThrow().isRetired()).isTrue();
  }
}
