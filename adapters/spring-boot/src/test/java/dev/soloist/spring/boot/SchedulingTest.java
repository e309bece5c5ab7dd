package dev.soloist.spring.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.LockAdmin;
import dev.soloist.LockEvent;
import dev.soloist.LockListener;
import dev.soloist.LockMode;
import dev.soloist.Locker;
import dev.soloist.spring.scheduling.EnableSingletonScheduling;
import dev.soloist.spring.scheduling.EveryReplica;
import dev.soloist.spring.scheduling.SingletonJob;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.DeferredImportSelector;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskHolder;

class SchedulingTest extends BootFixture {
  /** Due at start-up, and never again during a test. */
  private static final String RARELY = "P3650D";

  @EnableScheduling
  static class On {}

  @EnableSingletonScheduling
  static class OnByHand {}

  @Import(Runs.class)
  static class Jobs {
    private final Runs runs;

    Jobs(Runs runs) {
      this.runs = runs;
    }

    @Scheduled(fixedRateString = RARELY)
    @SingletonJob(name = "billing", permits = "3")
    void bill() {
      runs.record("billing");
    }

    @Scheduled(fixedRateString = RARELY)
    @SingletonJob(name = "reports.daily")
    void report() {
      runs.record("report");
    }

    @Scheduled(fixedRateString = RARELY)
    void plain() {
      runs.record("plain");
    }

    @Scheduled(fixedRateString = RARELY)
    @EveryReplica
    void local() {
      runs.record("local");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void markedJobsRunOnOneOfTwoReplicas(boolean lazy) {
    String laziness = "spring.main.lazy-initialization=" + lazy;
    var first = app(On.class, Jobs.class).start(MEMORY, laziness);
    assertThat(Runs.of(first, 4).names)
        .containsExactlyInAnyOrder(
            "billing", "reports.daily", "plain unguarded", "local unguarded");

    var second = app(On.class, Jobs.class, Skips.class).start(MEMORY, laziness);
    eventually(() -> second.getBean(Skips.class).count.get() == 2);

    assertThat(Runs.of(second, 2).names)
        .containsExactlyInAnyOrder("plain unguarded", "local unguarded");
    assertThat(second.getBeanNamesForType(ThreadPoolTaskScheduler.class))
        .containsExactly("taskScheduler");
  }

  static class Skips implements LockListener {
    final AtomicInteger count = new AtomicInteger();

    @Override
    public void onEvent(LockEvent event) {
      if (event.type() == LockEvent.Type.SKIPPED) {
        count.incrementAndGet();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {On.class, OnByHand.class})
  void modeAllGuardsUnmarkedMethodsToo(Class<?> scheduling) {
    var context = app(scheduling, Jobs.class).start(MEMORY, "soloist.scheduling.mode=ALL");

    assertThat(Runs.of(context, 4).names)
        .containsExactlyInAnyOrder(
            "billing", "reports.daily", Jobs.class.getName() + ".plain", "local unguarded");
  }

  @Test
  void annotationWinsOverJobDefaults() {
    var context = app(On.class, Jobs.class).start(MEMORY, "soloist.job-defaults.permits=2");

    assertThat(Runs.of(context, 4).modes)
        .isEqualTo(Map.of("billing", LockMode.permits(3), "reports.daily", LockMode.permits(2)));
  }

  @Test
  void overrideWinsOverTheAnnotation() {
    var context =
        app(On.class, Jobs.class)
            .start(
                MEMORY,
                "soloist.jobs.billing.permits=4",
                "soloist.jobs[reports.daily].overlap=Allow");

    assertThat(Runs.of(context, 4).modes)
        .isEqualTo(Map.of("billing", LockMode.permits(4), "reports.daily", LockMode.SHARED));
  }

  @Test
  void environmentNamesAJobWithoutItsPunctuation() {
    var context =
        app(On.class, Jobs.class)
            .variable("SOLOIST_JOBS_REPORTSDAILY_PERMITS", "6")
            .variable("SOLOIST_JOBS_BILLING_MIN_HOLD", "1h")
            .start(MEMORY, "soloist.jobs[reports.daily].permits=5");

    assertThat(Runs.of(context, 4).modes).containsEntry("reports.daily", LockMode.permits(6));
    eventually(() -> locker(context).admin().inspect("billing").holders().get(0).released());
    assertThat(output()).doesNotContain("no property soloist.jobs");
  }

  @Test
  void overrideThatMatchesNoJobStopsStartUp() {
    assertThat(app(On.class, Jobs.class).analysis(MEMORY, "soloist.jobs.biling.max-hold=1h"))
        .contains("soloist.jobs[biling] matches no guarded job", "[billing, reports.daily]");
  }

  static class Mixed {
    @Scheduled(cron = "@yearly", zone = "UTC")
    @SingletonJob(name = "billing", retries = "1")
    void bill() {}

    @Scheduled(fixedDelayString = RARELY)
    @SingletonJob(name = "poll")
    void poll() {}

    @Scheduled(initialDelay = 0)
    @SingletonJob(name = "warm-up")
    void warmUp() {}
  }

  @Test
  void propertiesReachTheRegistryAndDefaultsApplyWhereTheyCan() {
    var context =
        app(On.class, Mixed.class)
            .variable("SOLOIST_JOBS_BILLING_CATCHUPWINDOW", "3d")
            .start(
                MEMORY,
                "soloist.job-defaults.catch-up=all",
                "soloist.job-defaults.retries=5",
                "soloist.jobs.billing.retry-backoff=1m",
                "soloist.jobs.billing.start-within=2m",
                "soloist.jobs.billing.spread=true",
                "soloist.jobs.billing.history=false",
                "soloist.jobs.billing.history-messages=false");
    LockAdmin admin = locker(context).admin();

    assertThat(registeredOptions(admin, "billing"))
        .containsAllEntriesOf(
            Map.of(
                "catchUp", "all",
                "catchUpWindow", "PT72H",
                "retries", "1",
                "retryBackoff", "PT1M",
                "startWithin", "PT2M",
                "spread", "true",
                "history", "false",
                "historyMessages", "false"));
    assertThat(registeredOptions(admin, "poll"))
        .containsAllEntriesOf(Map.of("catchUp", "none", "retries", "5"));
    eventually(() -> admin.history("warm-up").count() == 1);
  }

  private Map<String, String> registeredOptions(LockAdmin admin, String job) {
    eventually(() -> admin.registered(job).filter(it -> !it.schedules().isEmpty()).isPresent());
    return admin.registered(job).orElseThrow().schedules().get(0).options();
  }

  @ParameterizedTest
  @CsvSource({
    "soloist.jobs.poll.catch-up=all, a fixed delay has no firing times",
    "soloist.jobs.warm-up.retries=1, a one-time task cannot have retries"
  })
  void overrideThatCannotWorkStopsStartUp(String property, String reason) {
    assertThatThrownBy(() -> app(On.class, Mixed.class).start(MEMORY, property))
        .hasStackTraceContaining(reason);
  }

  static class Switchable {
    @Scheduled(cron = "${export.cron}")
    @SingletonJob(name = "export")
    void export() {}
  }

  @Test
  void jobWhoseCronIsOffMayKeepItsProperties() {
    var context =
        app(On.class, Switchable.class)
            .start(MEMORY, "export.cron=-", "soloist.jobs.export.max-hold=1h");

    assertThat(context.getBean(ScheduledTaskHolder.class).getScheduledTasks()).isEmpty();
  }

  @Test
  void formerNameComesFromAProperty() {
    try (Locker operator = rival("memory:")) {
      operator.admin().pause("invoices");

      var context =
          app(On.class, Jobs.class, Skips.class)
              .start(MEMORY, "soloist.jobs.billing.former-name=invoices");

      eventually(() -> context.getBean(Skips.class).count.get() == 1);
      assertThat(Runs.of(context, 3).names).doesNotContain("billing");
    }
  }

  static class Namesake {
    @Scheduled(fixedRateString = RARELY)
    @SingletonJob(name = "Billing")
    void bill() {}
  }

  @Test
  void overrideThatMatchesTwoJobsStopsStartUp() {
    assertThat(
            app(On.class, Jobs.class, Namesake.class)
                .analysis(MEMORY, "soloist.jobs.billing.lease=1m"))
        .contains("[Billing, billing]");
  }

  @Test
  void schedulingThatIsOffMustBeDeclaredSo() {
    assertThatThrownBy(() -> app(Jobs.class).start(MEMORY))
        .hasStackTraceContaining("add @EnableScheduling");

    var context =
        app(Jobs.class)
            .start(MEMORY, "soloist.scheduling.mode=off", "soloist.jobs.billing.lease=1m");

    assertLocksIn("memory:", context);
  }

  @Test
  void modeOffNeverLeavesJobsUnguarded() {
    // YAML reads a bare "off" as false.
    assertThat(app(On.class, Jobs.class).analysis(MEMORY, "soloist.scheduling.mode=false"))
        .contains("scheduling is on");
  }

  /** Registers its bean after the starter's, as a later auto-configuration would. */
  @Import(Late.Selector.class)
  static class Late {
    static class Selector implements DeferredImportSelector, Ordered {
      @Override
      public String[] selectImports(AnnotationMetadata source) {
        return new String[] {OtherScheduler.class.getName()};
      }

      @Override
      public int getOrder() {
        return LOWEST_PRECEDENCE;
      }
    }
  }

  static class OtherScheduler {
    @Bean
    SchedulingConfigurer other(ThreadPoolTaskScheduler scheduler) {
      return registrar -> registrar.setTaskScheduler(scheduler);
    }
  }

  @Test
  void laterAutoConfigurationThatSetsASchedulerKeepsTheGuard() {
    var context = app(On.class, Jobs.class, Late.class).start(MEMORY);

    assertThat(context.getBeanDefinitionNames()).containsSubsequence("soloistLocker", "other");
    assertThat(Runs.of(context, 4).names).contains("billing", "reports.daily");
  }
}
