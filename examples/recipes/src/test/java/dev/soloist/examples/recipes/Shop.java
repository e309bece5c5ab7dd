package dev.soloist.examples.recipes;

import dev.soloist.Lease;
import dev.soloist.examples.recipes.TenantBilling.Tenant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.scheduling.annotation.EnableScheduling;

/** The application that the recipes' tests start. */
@SpringBootConfiguration
@EnableAutoConfiguration
@EnableScheduling
@Import({TenantBilling.class, Shop.FakeTenants.class})
class Shop {
  static class FakeTenants implements TenantBilling.Tenants {
    final List<Tenant> all = new ArrayList<>(List.of(new Tenant("a", "@daily", ZoneOffset.UTC)));
    final List<String> billed = new ArrayList<>();
    boolean failing;

    @Override
    public List<Tenant> findAll() {
      return all;
    }

    @Override
    public void bill(Tenant tenant) {
      if (failing) {
        throw new IllegalStateException("declined");
      }
      billed.add(Lease.current().orElseThrow().firing().orElseThrow().toString().substring(5, 10));
    }
  }
}
