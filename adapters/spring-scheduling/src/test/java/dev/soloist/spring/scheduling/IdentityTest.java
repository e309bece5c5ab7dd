package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Lease;
import dev.soloist.SkipReason;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.scheduling.annotation.Scheduled;

/** Deploys that change how a job is declared. Each rate has one tick in a test's life. */
class IdentityTest {
  private static final String RARELY = "36500d";

  @AutoClose final Cluster cluster = new Cluster();
  final Runs runs = new Runs();

  record OneSchedule(Runs runs) {
    @Scheduled(fixedRateString = RARELY)
    @SingletonJob(name = "billing")
    void run() {
      runs.run();
    }
  }

  record TwoSchedules(Runs runs) {
    @Scheduled(fixedRateString = RARELY)
    @Scheduled(fixedRateString = "1d", initialDelayString = "1d")
    @SingletonJob(name = "billing")
    void run() {
      runs.run();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void addingOrRemovingAScheduleDoublesNoFiring(boolean adding) {
    assertOneRunInADeploy(adding, new OneSchedule(runs), new TwoSchedules(runs));
  }

  record Renamed(Runs runs) {
    @Scheduled(fixedRateString = RARELY)
    @SingletonJob(name = "invoicing", formerName = "${was:billing}")
    void run() {
      runs.run();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void renamingAJobOrRollingThatBackDoublesNoFiring(boolean renaming) {
    assertOneRunInADeploy(renaming, new OneSchedule(runs), new Renamed(runs));
  }

  @Test
  void twoBeansOfOneClassAreNamedAfterTheirBeans() {
    Runs invoices = new Runs();
    cluster
        .replica()
        .configuration(Cluster.SingletonScheduling.class)
        .bean("orders", new Export(runs))
        .bean("invoices", new Export(invoices))
        .start();

    assertThat(leaseOf(runs)).isEqualTo(Export.class.getName() + ".run@orders");
    assertThat(leaseOf(invoices)).isEqualTo(Export.class.getName() + ".run@invoices");
  }

  record Export(Runs runs) {
    @Scheduled(fixedRateString = RARELY)
    @SingletonJob
    void run() {
      runs.run();
    }
  }

  @Test
  void addingASecondBeanOfAClassDoublesNoFiringOfTheFirst() {
    cluster.annotated(new OneSchedule(runs));
    eventually().until(() -> cluster.isIdle("billing") && runs.count() == 1);

    cluster.annotated(new OneSchedule(runs), new OneSchedule(runs));

    eventually().until(() -> runs.count() + cluster.skips(SkipReason.ALREADY_RUN) == 3);
    assertThat(runs.count()).isOne();
  }

  record SwitchedOff() {
    @Scheduled(cron = "${cron}")
    @SingletonJob(name = "off")
    void run() {}
  }

  @Test
  void customizersHearOfAJobThatIsSwitchedOff() {
    StringBuilder names = new StringBuilder();
    JobOptionsCustomizer customizer =
        (name, declared) -> {
          names.append(name);
          return declared;
        };

    cluster
        .replica()
        .properties(Map.of("cron", "-"))
        .configuration(Cluster.SingletonScheduling.class)
        .start(customizer, new SwitchedOff());

    assertThat(names).hasToString("off");
  }

  private void assertOneRunInADeploy(boolean forward, Object before, Object after) {
    cluster.annotated(forward ? before : after);
    eventually().until(() -> runs.count() == 1 && cluster.isIdle("billing"));

    cluster.annotated(forward ? after : before);

    eventually().until(() -> runs.count() + cluster.skips(SkipReason.ALREADY_RUN) == 2);
    assertThat(runs.firings()).containsExactly(Instant.EPOCH);
  }

  private static String leaseOf(Runs runs) {
    return runs.awaitAtLeast(1).get(0).lease().map(Lease::name).orElseThrow();
  }
}
