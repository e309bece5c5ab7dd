package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.soloist.JobGuard;
import dev.soloist.JobRun;
import dev.soloist.Lease;
import dev.soloist.LockLostException;
import dev.soloist.Locker;
import dev.soloist.ManualClock;
import dev.soloist.SkipReason;
import dev.soloist.jobs.JobRegistration;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Schedulers run in real time here, while leases follow a clock that the test moves. */
@SuppressWarnings("FutureReturnValueIgnored")
class LongRunsTest {
  private static final Duration FIVE_LEASES = ofSeconds(150);

  /** Ahead of the schedulers, since a firing waits until it is due by the store's clock. */
  final ManualClock clock = new ManualClock(Instant.now().plus(ofMinutes(30)));

  final Cluster cluster = new Cluster(clock);
  final Gate gate = new Gate();

  @AfterEach
  void endTheJobsAndThenTheReplicas() {
    gate.open();
    cluster.close();
  }

  record Frequent(Runnable body) {
    @Scheduled(fixedRate = 50)
    @SingletonJob(name = "job")
    void run() {
      body.run();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aJobThatRunsForFiveLeasesIsNotStartedAgain(Threading threading) {
    cluster.decorated(threading, new Frequent(gate));
    Lease lease = gate.awaitEntry();
    cluster.decorated(threading, new Frequent(gate));

    assertStaysHeld(lease);

    assertThat(gate.leases).hasSize(1);
    gate.open();
    eventually().until(() -> gate.leases.size() > 1);
  }

  @ParameterizedTest
  @EnumSource
  void aJobIsInterruptedWhenItsLeaseIsLost(Threading threading) {
    Cluster.Replica replica = cluster.decorated(threading, new Frequent(gate));
    Lease lease = gate.awaitEntry();

    replica.cutOff(true);
    clock.advance(ofSeconds(30));

    eventually().until(() -> gate.interrupted);
    assertThat(lease.isLost()).isTrue();
  }

  record Limited(Runnable body) {
    @Scheduled(fixedRate = 50)
    @SingletonJob(name = "job", permits = "2", maxHold = "10m")
    void run() {
      body.run();
    }
  }

  @Test
  void permitsBoundTheOverlapAndMaxHoldEndsRunsThatHang() {
    cluster.decorated(Threading.THREAD_PER_TASK, new Limited(gate));
    eventually().until(() -> gate.leases.size() >= 2 && cluster.skips(SkipReason.BUSY) >= 2);
    assertThat(gate.leases).hasSize(2);

    clock.advance(ofMinutes(10));

    eventually().until(() -> gate.interrupted && gate.leases.size() > 2);
  }

  enum Shutdown {
    POOL,
    POOL_THAT_AWAITS_TERMINATION,
    THREAD_PER_TASK
  }

  @ParameterizedTest
  @EnumSource
  void aJobStaysRenewedWhileTheContextCloses(Shutdown shutdown) throws Exception {
    Threading threading =
        shutdown == Shutdown.THREAD_PER_TASK ? Threading.THREAD_PER_TASK : Threading.POOL;
    TaskScheduler scheduler = threading.scheduler(Clock.systemUTC(), cluster.errors::add);
    if (shutdown == Shutdown.POOL_THAT_AWAITS_TERMINATION) {
      ((ThreadPoolTaskScheduler) scheduler).setWaitForTasksToCompleteOnShutdown(true);
      ((ThreadPoolTaskScheduler) scheduler).setAwaitTerminationMillis(1);
    }
    Cluster.Replica leaving = cluster.replica().decorating(scheduler).start(new Frequent(gate));
    Lease lease = gate.awaitEntry();
    Runs successor = new Runs();
    cluster.decorated(Threading.POOL, new Frequent(successor));

    Thread closing = new Thread(leaving.context::close);
    closing.start();
    eventually().until(() -> closing.getState() == Thread.State.TIMED_WAITING);
    assertStaysHeld(lease);
    assertThat(successor.count()).isZero();

    gate.open();
    closing.join();
    assertThat(lease.isLost()).isFalse();
    assertThat(gate.interrupted).isFalse();
    successor.awaitAtLeast(1);
  }

  record Reactive(Mono<Void> work) {
    @Scheduled(cron = "* * * * * *")
    @SingletonJob(name = "job")
    Mono<Void> run() {
      return work;
    }
  }

  final Queue<Lease> subscriptions = new ConcurrentLinkedQueue<>();
  final Sinks.Empty<Void> end = Sinks.empty();
  final Mono<Void> work =
      Mono.deferContextual(
          context -> {
            subscriptions.add(context.get(Lease.class));
            return end.asMono();
          });

  @Test
  void aMonoHoldsTheLockUntilItEndsWithoutHoldingTheThread() {
    cluster.annotated(new Reactive(work));
    eventually().until(() -> !subscriptions.isEmpty());
    Lease lease = subscriptions.element();

    // The skips come from the same pool of one thread.
    assertStaysHeld(lease);
    assertThat(subscriptions).hasSize(1);

    end.tryEmitEmpty().orThrow();
    eventually().until(() -> !lease.isHeld() && subscriptions.size() > 1);
    assertThat(lease.isLost()).isFalse();
  }

  @Test
  void aMonoIsCancelledWhenItsLeaseIsLost() {
    Cluster.Replica replica = cluster.annotated(new Reactive(work));
    eventually().until(() -> end.currentSubscriberCount() == 1);

    replica.cutOff(true);
    clock.advance(ofSeconds(30));

    eventually().until(() -> end.currentSubscriberCount() == 0);
  }

  @Test
  void aMonoIsNotSubscribedOnALeaseThatIsAlreadyLost() {
    Cluster.Replica replica = cluster.replica().configuration(Cluster.PlainScheduling.class);
    MethodInterceptor freezing =
        call -> {
          Object result = call.proceed();
          if (result instanceof JobRun) {
            clock.jump(ofSeconds(30));
          }
          return result;
        };
    JobGuard frozenAfterEachGrant =
        intercepted(
            JobGuard.class,
            replica.locker.jobs(),
            call -> {
              Object result = call.proceed();
              return result instanceof JobRegistration registration
                  ? intercepted(JobRegistration.class, registration, freezing)
                  : result;
            });
    Locker locker = intercepted(Locker.class, replica.locker, call -> frozenAfterEachGrant);

    replica
        .bean("taskScheduler", Threading.POOL.scheduler(Clock.systemUTC(), cluster.errors::add))
        .start(new SingletonSchedulingConfigurer(locker, method -> false), new Reactive(work));

    eventually().until(() -> !cluster.errors.isEmpty() || !subscriptions.isEmpty());
    assertThat(subscriptions).isEmpty();
    assertThat(cluster.errors.element()).isInstanceOf(LockLostException.class);
  }

  private static <T> T intercepted(Class<T> type, T target, MethodInterceptor interceptor) {
    ProxyFactory proxy = new ProxyFactory(type, interceptor);
    proxy.setTarget(target);
    return type.cast(proxy.getProxy());
  }

  static class Detached {
    @Async
    @Scheduled(cron = "@daily")
    public void run() {}
  }

  record ReturnsAFuture() {
    @Scheduled(cron = "@daily")
    Future<?> run() {
      return CompletableFuture.completedFuture(null);
    }
  }

  @Test
  void aMethodWhoseEndCannotBeSeenStopsStartUp() {
    for (Object bean : List.of(new Detached(), new ReturnsAFuture())) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> cluster.decorated(Threading.POOL, bean))
          .withMessageContaining("returns before its work ends");
    }
  }

  private void assertStaysHeld(Lease lease) {
    clock.advance(FIVE_LEASES);
    long before = cluster.skips(SkipReason.BUSY);
    eventually().until(() -> cluster.skips(SkipReason.BUSY) >= before + 2);
    assertThat(lease.isHeld()).isTrue();
  }
}
