package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.soloist.SkipReason;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.aot.hint.FieldHint;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.aot.AotServices;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.Task;

class WiringTest {
  private static final int DAY = 86_400_000;

  @AutoClose final Cluster cluster = new Cluster();
  final Warnings warnings = Warnings.ALL;
  final Runs marked = new Runs();
  final Runs unmarked = new Runs();
  final Runs optedOut = new Runs();

  /** Each method is due once, at start-up. */
  record Mixed(Runs marked, Runs unmarked, Runs optedOut) {
    @Scheduled(fixedDelay = DAY)
    @SingletonJob(name = "marked")
    void runMarked() {
      marked.run();
    }

    @Scheduled(fixedDelay = DAY)
    void runUnmarked() {
      unmarked.run();
    }

    @Scheduled(fixedDelay = DAY)
    @EveryReplica
    void runOptedOut() {
      optedOut.run();
    }
  }

  Mixed mixed() {
    return new Mixed(marked, unmarked, optedOut);
  }

  /** Waits until two replicas have each run or skipped all three methods. */
  void assertRunsOfTwoReplicas(int unmarkedRuns) {
    eventually()
        .until(
            () ->
                marked.count()
                        + unmarked.count()
                        + optedOut.count()
                        + cluster.skips(SkipReason.NOT_DUE)
                        + cluster.skips(SkipReason.BUSY)
                    >= 6);
    assertThat(List.of(marked.count(), unmarked.count(), optedOut.count()))
        .containsExactly(1, unmarkedRuns, 2);
  }

  @Test
  void theDecoratorBeanGuardsEveryMethodThatDoesNotOptOut() {
    cluster.decorated(Threading.POOL, mixed());
    cluster.decorated(Threading.POOL, mixed());

    assertRunsOfTwoReplicas(1);
  }

  @Test
  void theAnnotationGuardsOnlyMarkedMethodsAndLeavesTheSchedulerBeanAlone() {
    cluster.annotated(mixed());
    Cluster.Replica second = cluster.annotated(mixed());

    assertRunsOfTwoReplicas(2);
    assertThat(second.scheduler()).isExactlyInstanceOf(ThreadPoolTaskScheduler.class);
  }

  @Test
  void theAnnotationNeedsNoSchedulerBean() {
    for (int i = 0; i < 2; i++) {
      cluster.replica().configuration(Cluster.SingletonScheduling.class).start(mixed());
    }

    assertRunsOfTwoReplicas(2);
  }

  @Test
  void aConfigurerBeanGuardsEveryMethodAndLeavesTheSchedulerBeanAlone() {
    for (int i = 0; i < 2; i++) {
      Cluster.Replica replica = cluster.replica();
      replica
          .bean("taskScheduler", new ThreadPoolTaskScheduler())
          .configuration(Cluster.PlainScheduling.class)
          .start(new SingletonSchedulingConfigurer(replica.locker, method -> true), mixed());
      assertThat(replica.scheduler()).isExactlyInstanceOf(ThreadPoolTaskScheduler.class);
    }

    assertRunsOfTwoReplicas(1);
  }

  @Test
  void aTaskIsGuardedOnceWhereEveryWayInApplies() {
    for (int i = 0; i < 2; i++) {
      Cluster.Replica replica = cluster.replica();
      replica
          .decorating(new ThreadPoolTaskScheduler())
          .configuration(Cluster.SingletonScheduling.class)
          .start(new SingletonSchedulingConfigurer(replica.locker, method -> true), mixed());
    }

    assertRunsOfTwoReplicas(1);
  }

  record OwnScheduler(TaskScheduler scheduler) implements SchedulingConfigurer {
    @Override
    public void configureTasks(ScheduledTaskRegistrar registrar) {
      registrar.setTaskScheduler(scheduler);
    }
  }

  @Test
  void aSchedulerThatTheApplicationsConfigurerSetsIsGuarded() {
    for (int i = 0; i < 2; i++) {
      ThreadPoolTaskScheduler own = new ThreadPoolTaskScheduler();
      cluster
          .replica()
          .bean("own", own)
          .bean("taskScheduler", new ThreadPoolTaskScheduler())
          .configuration(Cluster.SingletonScheduling.class)
          .start(new OwnScheduler(own), mixed());
    }

    assertRunsOfTwoReplicas(2);
    assertThat(marked.all().get(0).thread().getName()).startsWith("own-");
  }

  @Test
  void aConfigurerThatComesAfterTheGuardCannotReplaceIt() {
    for (int i = 0; i < 2; i++) {
      Cluster.Replica replica = cluster.replica().configuration(Cluster.PlainScheduling.class);
      ThreadPoolTaskScheduler own = new ThreadPoolTaskScheduler();
      replica.start(
          own,
          new SingletonSchedulingConfigurer(replica.locker, method -> false),
          new OwnScheduler(own),
          mixed());
    }

    assertRunsOfTwoReplicas(2);
  }

  @Test
  void aLazyBeanThatALazyConfigurerNeedsIsGuarded() {
    Cluster.Replica replica = cluster.replica();
    replica.context.registerBean("job", Mixed.class, this::mixed, bean -> bean.setLazyInit(true));
    replica.context.registerBean(
        "configurer",
        SchedulingConfigurer.class,
        () -> registrar -> {},
        bean -> {
          bean.setLazyInit(true);
          bean.setDependsOn("job");
        });

    replica.configuration(Cluster.SingletonScheduling.class).start();

    assertThat(marked.awaitAtLeast(1).get(0).lease()).isPresent();
  }

  @Test
  void aConfigurerThatSchedulesAJobBeforeItsGuardStopsStartUp() {
    SchedulingConfigurer hasty = ScheduledTaskRegistrar::afterPropertiesSet;
    Cluster.Replica replica = cluster.replica().bean("hasty", hasty);

    assertThatIllegalStateException()
        .isThrownBy(() -> replica.configuration(Cluster.SingletonScheduling.class).start(mixed()))
        .withMessageContaining("runMarked would run on every replica");
  }

  record Qualified(Runs runs) {
    @Scheduled(fixedRate = DAY, scheduler = "reports")
    @SingletonJob
    void run() {
      runs.run();
    }
  }

  @Test
  void aQualifiedMethodRunsGuardedOnItsOwnScheduler() {
    cluster
        .replica()
        .bean("taskScheduler", new ThreadPoolTaskScheduler())
        .bean("reports", new ThreadPoolTaskScheduler())
        .configuration(Cluster.SingletonScheduling.class)
        .start(new Qualified(marked));

    Runs.Run run = marked.awaitAtLeast(1).get(0);
    assertThat(run.thread().getName()).startsWith("reports-");
    assertThat(run.lease()).isPresent();
  }

  @Test
  void aMarkedMethodThatBypassesTheDecoratorIsGuardedAllTheSame() {
    Cluster.Replica replica =
        cluster
            .replica()
            .decorating(new ThreadPoolTaskScheduler())
            .bean("reports", new ThreadPoolTaskScheduler());

    replica.start(new Qualified(marked));

    Runs.Run run = marked.awaitAtLeast(1).get(0);
    assertThat(run.thread().getName()).startsWith("reports-");
    assertThat(run.lease()).isPresent();
  }

  record Bypassing() {
    @Scheduled(fixedRate = DAY, scheduler = "reports")
    void run() {}
  }

  @Test
  void anUnmarkedMethodThatBypassesTheDecoratorIsNamedInAWarning() {
    cluster
        .replica()
        .decorating(new ThreadPoolTaskScheduler())
        .bean("reports", new ThreadPoolTaskScheduler())
        .start(new Bypassing());

    assertThat(warnings.about("Bypassing.run"))
        .singleElement()
        .asString()
        .contains("runs on every replica");
  }

  @Test
  void aNamedTaskOfTheRegistrarIsGuardedAndOthersAreLeft() {
    SchedulingConfigurer tasks =
        registrar -> {
          registrar.addFixedDelayTask(SingletonTask.named("marked", marked), ofDays(1));
          registrar.addFixedDelayTask(unmarked, ofDays(1));
          registrar.addFixedDelayTask(SingletonTask.everyReplica(optedOut), ofDays(1));
        };
    cluster.annotated(tasks);
    cluster.annotated(tasks);

    assertRunsOfTwoReplicas(2);
  }

  @Test
  void aDecoratorThatIsNoBeanGuardsEveryMethod() {
    for (int i = 0; i < 2; i++) {
      ThreadPoolTaskScheduler pool = new ThreadPoolTaskScheduler();
      Cluster.Replica replica = cluster.replica().configuration(Cluster.PlainScheduling.class);
      replica.start(
          pool, new OwnScheduler(new SingletonTaskScheduler(pool, replica.locker)), mixed());
    }

    assertRunsOfTwoReplicas(1);
  }

  @Test
  void aheadOfTimeProcessingKeepsTheFieldsThatAreRead() {
    RuntimeHints hints = new RuntimeHints();

    AotServices.factories().load(RuntimeHintsRegistrar.class).stream()
        .filter(ReflectionHints.class::isInstance)
        .forEach(registrar -> registrar.registerHints(hints, getClass().getClassLoader()));

    assertThat(hints.reflection().getTypeHint(new Task(marked).getRunnable().getClass()).fields())
        .extracting(FieldHint::getName)
        .contains("runnable");
  }

  @Test
  void theDecoratorBeanStartsAndEndsItsDelegate() {
    ThreadPoolTaskScheduler pool = new ThreadPoolTaskScheduler();
    Cluster.Replica replica = cluster.replica().decorating(pool).start();
    assertThat(pool.isRunning()).isTrue();

    replica.context.stop();
    assertThat(pool.isRunning()).isFalse();

    replica.context.close();
    assertThat(pool.getScheduledExecutor().isShutdown()).isTrue();
  }

  @Test
  void aDelegateThatIsABeanIsNotInitialisedAgain() {
    AtomicInteger initialised = new AtomicInteger();
    ThreadPoolTaskScheduler pool =
        new ThreadPoolTaskScheduler() {
          @Override
          public void initialize() {
            initialised.incrementAndGet();
            super.initialize();
          }
        };

    cluster.replica().bean("pool", pool).decorating(pool).start(mixed());

    assertThat(marked.awaitAtLeast(1).get(0).thread().getName()).startsWith("pool-");
    assertThat(initialised).hasValue(1);
  }
}
