package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Lease;
import dev.soloist.Outcome;
import dev.soloist.SkipReason;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.support.DefaultLifecycleProcessor;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ScheduledExecutorFactoryBean;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** A context closes during a job. Spring's own shutdown phases are over almost at once. */
@SuppressWarnings("FutureReturnValueIgnored")
class ShutdownTest {
  private static final Duration BRIEF = ofMillis(20);
  private static final Duration AMPLE = ofMinutes(2);

  final Cluster cluster = new Cluster();
  final Gate gate = new Gate();
  final Job job = new Job(gate);

  @AfterEach
  void endTheJobsAndThenTheReplicas() {
    gate.open();
    cluster.close();
  }

  static class Job implements DisposableBean {
    private final Runnable body;
    volatile boolean destroyed;

    Job(Runnable body) {
      this.body = body;
    }

    @Scheduled(fixedRateString = "36500d", scheduler = "${scheduler:}")
    @SingletonJob(name = "job", maxAttempts = "2")
    void run() {
      body.run();
    }

    @Override
    public void destroy() {
      destroyed = true;
    }
  }

  /** The ways to declare a scheduler. The first ones can be told to wait for their tasks. */
  enum Declared {
    BEAN,
    DECORATED,
    DECORATED_BY_A_CONFIGURER,
    QUALIFIED,
    THREAD_PER_TASK,
    EXECUTOR_FACTORY,
    BARE_EXECUTOR,
    NOT_AT_ALL;

    Cluster.Replica in(Cluster.Replica replica, Duration wait) {
      ThreadPoolTaskScheduler pool = new ThreadPoolTaskScheduler();
      pool.setWaitForTasksToCompleteOnShutdown(!wait.isZero());
      pool.setAwaitTerminationMillis(wait.toMillis());
      switch (this) {
        case BEAN -> replica.bean("taskScheduler", pool);
        case DECORATED -> {
          return replica.decorating(pool);
        }
        case DECORATED_BY_A_CONFIGURER -> {
          SchedulingConfigurer configurer =
              tasks -> tasks.setTaskScheduler(new SingletonTaskScheduler(pool, replica.locker));
          replica.bean("pool", pool).bean("configurer", configurer);
        }
        case QUALIFIED ->
            replica
                .bean("taskScheduler", new ThreadPoolTaskScheduler())
                .bean("reports", pool)
                .properties(Map.of("scheduler", "reports"));
        case THREAD_PER_TASK -> {
          SimpleAsyncTaskScheduler simple = new SimpleAsyncTaskScheduler();
          simple.setVirtualThreads(Threading.VIRTUAL);
          simple.setTaskTerminationTimeout(wait.toMillis());
          replica.bean("taskScheduler", simple);
        }
        case EXECUTOR_FACTORY -> {
          ScheduledExecutorFactoryBean factory = new ScheduledExecutorFactoryBean();
          factory.setWaitForTasksToCompleteOnShutdown(!wait.isZero());
          factory.setAwaitTerminationMillis(wait.toMillis());
          replica.bean("executor", factory);
        }
        case BARE_EXECUTOR ->
            replica.context.registerBean(
                ScheduledExecutorService.class,
                () -> Executors.newScheduledThreadPool(1),
                definition -> definition.setDestroyMethodName("shutdownNow"));
        case NOT_AT_ALL -> {}
      }
      return replica.configuration(Cluster.SingletonScheduling.class);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aJobGetsTheDrainTime(Declared scheduler) throws Exception {
    assertFinishes(scheduler.in(replica(AMPLE), Duration.ZERO).start(job));
  }

  @ParameterizedTest
  @EnumSource(
      names = {"BARE_EXECUTOR", "NOT_AT_ALL"},
      mode = EnumSource.Mode.EXCLUDE)
  void aJobGetsTheTimeThatItsSchedulerWasToldToWait(Declared scheduler) throws Exception {
    assertFinishes(scheduler.in(replica(BRIEF), AMPLE).start(job));
  }

  /** A JVM with one application for each way to wait. Their jobs end when its input does. */
  static class Applications {
    static final Set<Declared> WAITING = EnumSet.range(Declared.BEAN, Declared.EXECUTOR_FACTORY);
    static final int COUNT = Declared.values().length + WAITING.size();

    public static void main(String[] args) throws IOException {
      Gate gate = new Gate();
      for (Declared scheduler : Declared.values()) {
        start(scheduler, AMPLE, Duration.ZERO, gate);
        if (WAITING.contains(scheduler)) {
          start(scheduler, BRIEF, AMPLE, gate);
        }
      }
      eventually().until(() -> gate.leases.size() == COUNT);
      System.out.println("running");
      System.in.read();
      gate.open();
    }

    private static void start(Declared scheduler, Duration drain, Duration wait, Gate gate) {
      Cluster cluster = new Cluster();
      Cluster.Replica replica = scheduler.in(replica(cluster, drain), wait);
      replica.context.addApplicationListener(
          event -> {
            if (event instanceof ContextClosedEvent) {
              System.out.println("closing");
            }
          });
      replica.context.registerShutdownHook();
      DisposableBean report =
          () -> System.out.println(cluster.outcome("job").orElseThrow() + " on " + scheduler);
      replica.start(new Job(gate), report);
    }
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "It has no SIGTERM")
  void afterSigtermAJobGetsEitherTimeHoweverItsSchedulerIsDeclared() throws Exception {
    try (ChildJvms jvms = new ChildJvms()) {
      Process process = jvms.start(Applications.class);
      assertThat(process.inputReader().readLine()).isEqualTo("running");

      // Through the handle, since Process.destroy also closes the pipes.
      process.toHandle().destroy();
      for (int i = 0; i < Applications.COUNT; i++) {
        assertThat(process.inputReader().readLine()).isEqualTo("closing");
      }
      assertThat(process.waitFor(BRIEF.multipliedBy(25).toMillis(), TimeUnit.MILLISECONDS))
          .as("exited before its jobs ended")
          .isFalse();
      process.getOutputStream().close();

      List<String> outcomes = process.inputReader().lines().toList();
      assertThat(outcomes).hasSize(Applications.COUNT).allMatch(it -> it.startsWith("SUCCEEDED"));
    }
  }

  @Test
  void aJobGetsTheTimeOfSpringsShutdownPhase() throws Exception {
    assertFinishes(Declared.BEAN.in(cluster.replica(BRIEF), Duration.ZERO).start(job));
  }

  @Test
  void aTaskSubmittedInCodeGetsTheDrainTime() throws Exception {
    Cluster.Replica replica = Declared.DECORATED.in(replica(AMPLE), Duration.ZERO).start();
    replica.scheduler().schedule(SingletonTask.named("job", gate), Instant.now());

    assertFinishes(replica);
  }

  /** The job swallows its interrupt and returns, which must not pass for a success. */
  @ParameterizedTest
  @EnumSource
  void aRunThatIsCutOffIsRepeatedElsewhere(Declared scheduler) {
    Cluster.Replica leaving = scheduler.in(replica(BRIEF), Duration.ZERO).start(job);
    gate.awaitEntry();
    Runs successor = new Runs();
    cluster.annotated(new Job(successor));
    eventually().until(() -> cluster.skips(SkipReason.ALREADY_RUN) == 1);

    leaving.close();

    assertThat(successor.awaitAtLeast(1).get(0).lease().map(Lease::attempt)).hasValue(2);
    assertThat(gate.interrupted).isTrue();
  }

  record Reactive(Mono<Void> work) {
    @Scheduled(fixedRateString = "36500d")
    @SingletonJob(name = "job")
    Mono<Void> run() {
      return work;
    }
  }

  @Test
  void aMonoThatIsCutOffIsCancelledAndStaysUnfinished() {
    Sinks.Empty<Void> end = Sinks.empty();
    Cluster.Replica leaving =
        Declared.BEAN.in(replica(BRIEF), Duration.ZERO).start(new Reactive(end.asMono()));
    eventually().until(() -> end.currentSubscriberCount() == 1);

    leaving.close();

    eventually().until(() -> end.currentSubscriberCount() == 0 && cluster.isIdle("job"));
    assertThat(cluster.outcome("job")).hasValue(Outcome.UNFINISHED);
  }

  @Test
  void aJobThatClosesItsOwnContextIsNotWaitedFor() {
    Cluster.Replica replica = Declared.THREAD_PER_TASK.in(replica(AMPLE), Duration.ZERO);
    SchedulingConfigurer tasks =
        registrar ->
            registrar.addOneTimeTask(SingletonTask.named("job", replica.context::close), BRIEF);

    replica.start(tasks);

    eventually().until(() -> !replica.context.isActive());
  }

  private Cluster.Replica replica(Duration drainTimeout) {
    return replica(cluster, drainTimeout);
  }

  private static Cluster.Replica replica(Cluster cluster, Duration drainTimeout) {
    DefaultLifecycleProcessor phases = new DefaultLifecycleProcessor();
    phases.setTimeoutPerShutdownPhase(BRIEF.toMillis());
    return cluster.replica(drainTimeout).bean("lifecycleProcessor", phases);
  }

  private void assertFinishes(Cluster.Replica replica) throws InterruptedException {
    Lease lease = gate.awaitEntry();
    Thread closing = new Thread(replica.context::close);
    closing.start();

    TimeUnit.MILLISECONDS.timedJoin(closing, BRIEF.multipliedBy(25).toMillis());
    assertThat(gate.interrupted).as("interrupted").isFalse();
    assertThat(job.destroyed).as("its bean was destroyed").isFalse();
    assertThat(lease.isHeld()).as("held").isTrue();

    gate.open();
    closing.join();
    eventually().until(() -> cluster.outcome("job").equals(Optional.of(Outcome.SUCCEEDED)));
  }
}
