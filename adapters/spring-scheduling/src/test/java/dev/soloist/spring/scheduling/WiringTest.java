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
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;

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
  void aConfigurerThatReplacesTheGuardStopsStartUp() {
    Cluster.Replica replica = cluster.replica().configuration(Cluster.PlainScheduling.class);
    ThreadPoolTaskScheduler own = new ThreadPoolTaskScheduler();

    assertThatIllegalStateException()
        .isThrownBy(
            () ->
                replica.start(
                    own,
                    new SingletonSchedulingConfigurer(replica.locker, method -> false),
                    new OwnScheduler(own),
                    mixed()))
        .withMessageContainingAll("runMarked would run on every replica", "SchedulingConfigurer");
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
  void aMarkedMethodThatBypassesTheDecoratorStopsStartUp() {
    Cluster.Replica replica =
        cluster
            .replica()
            .decorating(new ThreadPoolTaskScheduler())
            .bean("reports", new ThreadPoolTaskScheduler());

    assertThatIllegalStateException()
        .isThrownBy(() -> replica.start(new Qualified(marked)))
        .withMessageContaining("Qualified.run would run on every replica");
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
