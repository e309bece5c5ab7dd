package dev.soloist.shedlock;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.LockEvent;
import dev.soloist.Locker;
import dev.soloist.MemoryLockStore;
import dev.soloist.spi.LockStore;
import dev.soloist.spring.scheduling.EnableSingletonScheduling;
import dev.soloist.spring.scheduling.SingletonTaskScheduler;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import net.javacrumbs.shedlock.core.LockAssert;
import net.javacrumbs.shedlock.core.LockExtender;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** A method written for ShedLock, under Soloist's Spring scheduling. */
class SchedulerLockTest {
  /** Also the name that release 1 gave the job, so it has no former name. */
  private static final String NAME = "dev.soloist.shedlock.SchedulerLockTest$Billing.run";

  static class Billing {
    private final Queue<Lease> runs;

    Billing(Queue<Lease> runs) {
      this.runs = runs;
    }

    @Scheduled(cron = "* * * * * *")
    @SchedulerLock(name = NAME)
    public void run() {
      LockAssert.assertLocked();
      LockExtender.extendActiveLock(ofHours(1), Duration.ZERO);
      runs.add(Lease.current().orElseThrow());
    }
  }

  @EnableSchedulerLock(defaultLockAtMostFor = "10h")
  @EnableScheduling
  static class WithDecorator {}

  @EnableSchedulerLock(defaultLockAtMostFor = "10h")
  @EnableSingletonScheduling
  static class WithAnnotation {}

  final LockStore store = new MemoryLockStore();
  final Queue<Lease> runs = new ConcurrentLinkedQueue<>();
  final Queue<LockEvent> events = new ConcurrentLinkedQueue<>();

  @ParameterizedTest
  @ValueSource(classes = {WithDecorator.class, WithAnnotation.class})
  void runsOncePerFiringOnSkewedReplicasWithNoLockAtLeastFor(Class<?> configuration) {
    List<ConfigurableApplicationContext> replicas = new ArrayList<>();
    try {
      for (int skew : new int[] {0, 150, 300}) {
        replicas.add(start(configuration, ofMillis(skew)));
      }
      await()
          .dontCatchUncaughtExceptions()
          .atMost(ofMinutes(1))
          .until(() -> runs.size() >= 3 && count(LockEvent.Type.SKIPPED) >= 4);
    } finally {
      replicas.forEach(ConfigurableApplicationContext::close);
    }

    List<Firing> claimed =
        events.stream()
            .filter(event -> event.type() == LockEvent.Type.ACQUIRED && event.name().equals(NAME))
            .map(event -> event.firing().orElseThrow())
            .toList();
    assertThat(claimed).doesNotHaveDuplicates().hasSameSizeAs(runs);
    assertThat(count(LockEvent.Type.BUSY)).isZero();
    assertThat(runs).extracting(Lease::name).containsOnly("shedlock:" + NAME);
  }

  @Test
  void aDirectCallKeepsOutTheScheduledRun() {
    try (Node direct = new Node(store, Clock.systemUTC())) {
      SimpleLock lock =
          direct.provider.lock(Node.config(NAME, ofHours(1), Duration.ZERO)).orElseThrow();
      try (ConfigurableApplicationContext replica = start(WithAnnotation.class, Duration.ZERO)) {
        await()
            .dontCatchUncaughtExceptions()
            .atMost(ofMinutes(1))
            .until(() -> count(LockEvent.Type.BUSY) > 0);
        assertThat(runs).isEmpty();

        lock.unlock();
        await().dontCatchUncaughtExceptions().atMost(ofMinutes(1)).until(() -> !runs.isEmpty());
      }
    }
  }

  private long count(LockEvent.Type type) {
    return events.stream().filter(event -> event.type() == type).count();
  }

  private ConfigurableApplicationContext start(Class<?> configuration, Duration skew) {
    Locker locker = Locker.builder(store).listener(events::add).build();
    ThreadPoolTaskScheduler pool = new ThreadPoolTaskScheduler();
    pool.setClock(Clock.offset(Clock.systemUTC(), skew));
    AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    context.register(configuration);
    context.registerBean(Locker.class, () -> locker);
    context.registerBean(LockProvider.class, () -> new SoloistLockProvider(locker));
    context.registerBean(
        TaskScheduler.class,
        () ->
            configuration == WithDecorator.class ? new SingletonTaskScheduler(pool, locker) : pool);
    context.registerBean(Billing.class, () -> new Billing(runs));
    context.refresh();
    return context;
  }
}
