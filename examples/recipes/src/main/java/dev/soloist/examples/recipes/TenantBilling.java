package dev.soloist.examples.recipes;

import dev.soloist.JobOptions;
import dev.soloist.jobs.CatchUp;
import dev.soloist.spring.scheduling.DynamicJobs;
import dev.soloist.spring.scheduling.EveryReplica;
import dev.soloist.spring.scheduling.SingletonTask;
import java.lang.System.Logger.Level;
import java.time.ZoneId;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
class TenantBilling {
  private static final System.Logger LOG = System.getLogger(TenantBilling.class.getName());

  record Tenant(String id, String cron, ZoneId zone) {}

  interface Tenants {
    List<Tenant> findAll();

    void bill(Tenant tenant);
  }

  private final DynamicJobs jobs;
  private final Tenants tenants;

  TenantBilling(DynamicJobs jobs, Tenants tenants) {
    this.jobs = jobs;
    this.tenants = tenants;
  }

  @Scheduled(fixedDelayString = "PT1M")
  @EveryReplica
  void followTenants() {
    JobOptions options = JobOptions.defaults().withCatchUp(CatchUp.ALL).withRetries(3);
    Set<String> gone = new HashSet<>(jobs.names());
    for (Tenant tenant : tenants.findAll()) {
      String name = "billing:" + tenant.id();
      SingletonTask task = SingletonTask.named(name, () -> tenants.bill(tenant));
      gone.remove(name);
      try {
        jobs.scheduleCron(task.withOptions(options), tenant.cron(), tenant.zone());
      } catch (IllegalArgumentException e) {
        LOG.log(Level.ERROR, "Cannot schedule " + name, e); // the other tenants go on
      }
    }
    gone.stream().filter(name -> name.startsWith("billing:")).forEach(jobs::remove);
  }
}
