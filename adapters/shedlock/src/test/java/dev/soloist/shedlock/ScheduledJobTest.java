package dev.soloist.shedlock;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.soloist.Firing;
import dev.soloist.JobResult;
import dev.soloist.JobRun;
import dev.soloist.Lease;
import dev.soloist.LockEvent;
import dev.soloist.MemoryLockStore;
import dev.soloist.Outcome;
import dev.soloist.SkipReason;
import dev.soloist.spi.LockStore;
import dev.soloist.spring.scheduling.EnableSingletonScheduling;
import dev.soloist.spring.scheduling.SingletonJob;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** The name and the record of a job that has ShedLock's annotation. */
class ScheduledJobTest {
  /** Has one tick in a test's life, at the epoch. */
  private static final String RARELY = "36500d";

  final LockStore store = new MemoryLockStore();
  final Queue<String> runs = new ConcurrentLinkedQueue<>();
  final List<AnnotationConfigApplicationContext> contexts = new ArrayList<>();
  final Node node = new Node(store, Clock.systemUTC());
  Clock schedulerClock = Clock.systemUTC();

  @AfterEach
  void closeAll() {
    contexts.forEach(AnnotationConfigApplicationContext::close);
    node.close();
  }

  @EnableSchedulerLock(defaultLockAtMostFor = "10h")
  @EnableSingletonScheduling
  static class ProxyingMethods {}

  @SuppressWarnings("removal")
  @EnableSchedulerLock(
      defaultLockAtMostFor = "10h",
      interceptMode = EnableSchedulerLock.InterceptMode.PROXY_SCHEDULER)
  @EnableSingletonScheduling
  static class ProxyingTheScheduler {}

  static class Settlement {
    private final Queue<String> runs;

    Settlement(Queue<String> runs) {
      this.runs = runs;
    }

    @Scheduled(fixedRateString = RARELY)
    @SchedulerLock(name = "settle-${region}")
    public void run() {
      runs.add(Lease.current().flatMap(Lease::firing).map(Instant::toString).orElse("no firing"));
    }
  }

  @Test
  void installationsWithDifferentLockNamesEachRunTheirFirings() {
    start("eu", ProxyingMethods.class, Settlement.class);
    awaitEnd("settle-eu");
    start("us", ProxyingMethods.class, Settlement.class);
    start("us", ProxyingMethods.class, Settlement.class);

    eventually(() -> runs.size() + skips(SkipReason.ALREADY_RUN) == 3);
    assertThat(runs).hasSize(2);
  }

  static class FrequentSettlement {
    private final Queue<String> runs;

    FrequentSettlement(Queue<String> runs) {
      this.runs = runs;
    }

    @Scheduled(fixedRate = 200)
    @SchedulerLock(name = "settle-${region}")
    public void run() {
      runs.add(JobRun.current().orElseThrow().lease().name());
    }
  }

  /** Both have one former name, under which the late one always finds a later firing claimed. */
  @Test
  void anInstallationWhoseClockIsBehindLosesNoTickToAnother() {
    start("eu", ProxyingMethods.class, FrequentSettlement.class);
    schedulerClock = Clock.offset(schedulerClock, ofMillis(-300));
    start("us", ProxyingMethods.class, FrequentSettlement.class);

    eventually(
        () ->
            Collections.frequency(runs, "settle-eu") >= 6
                && Collections.frequency(runs, "settle-us") >= 6);
    assertThat(node.events).noneMatch(event -> event.type() == LockEvent.Type.SKIPPED);
  }

  @ParameterizedTest
  @ValueSource(classes = {ProxyingMethods.class, ProxyingTheScheduler.class})
  void theMethodSeesItsFiring(Class<?> mode) {
    start("eu", mode, Settlement.class);

    eventually(() -> !runs.isEmpty());
    assertThat(runs).containsExactly(Instant.EPOCH.toString());
  }

  @ParameterizedTest
  @ValueSource(strings = {"settle-eu", "dev.soloist.shedlock.ScheduledJobTest$Settlement.run"})
  void theLockNameAndTheNameOfRelease1BothPauseTheJob(String name) {
    node.locker.admin().pause(name);

    start("eu", ProxyingMethods.class, Settlement.class);

    eventually(() -> runs.size() + skips(SkipReason.PAUSED) == 1);
    assertThat(runs).isEmpty();
  }

  @Test
  void aFiringThatRelease1RanIsNotRepeated() {
    assertThat(asRelease1(Settlement.class, "run").ran()).isTrue();

    start("eu", ProxyingMethods.class, Settlement.class);

    eventually(() -> runs.size() + skips(SkipReason.ALREADY_RUN) == 1);
    assertThat(runs).isEmpty();
  }

  @Test
  void release1DoesNotRepeatAFiring() {
    start("eu", ProxyingMethods.class, Settlement.class);
    awaitEnd("settle-eu");

    assertThat(asRelease1(Settlement.class, "run").skipReason()).hasValue(SkipReason.ALREADY_RUN);
  }

  static class WithoutShedLock {
    @Scheduled(fixedRateString = RARELY)
    @SingletonJob(name = "settle-${region}")
    public void run() {}
  }

  @Test
  void aJobThatDropsShedLockUnderTheSameNameRepeatsNothing() {
    start("eu", ProxyingMethods.class, Settlement.class);
    awaitEnd("settle-eu");

    start("eu", ProxyingMethods.class, WithoutShedLock.class);

    eventually(() -> skips(SkipReason.ALREADY_RUN) == 1);
  }

  static class SharingALock {
    private final Queue<String> runs;

    SharingALock(Queue<String> runs) {
      this.runs = runs;
    }

    @Scheduled(fixedRateString = RARELY)
    @SchedulerLock(name = "ledger")
    public void post() {
      runs.add("post");
    }

    @Scheduled(fixedRateString = RARELY)
    @SchedulerLock(name = "ledger")
    public void audit() {
      runs.add("audit");
    }
  }

  @Test
  void methodsThatShareALockNameEachHaveTheirOwnFirings() {
    start("eu", ProxyingMethods.class, SharingALock.class);
    eventually(() -> runs.size() == 2);
    awaitEnd("ledger");

    start("eu", ProxyingMethods.class, SharingALock.class);

    eventually(() -> runs.size() + skips(SkipReason.ALREADY_RUN) == 4);
    assertThat(runs).containsExactlyInAnyOrder("post", "audit");
    assertThat(asRelease1(SharingALock.class, "post").ran()).isFalse();
  }

  static class SharingALockAndASchedule {
    private final Queue<String> runs;

    SharingALockAndASchedule(Queue<String> runs) {
      this.runs = runs;
    }

    @Scheduled(fixedRateString = RARELY)
    @Scheduled(cron = "0 0 0 29 2 *", zone = "UTC")
    @SchedulerLock(name = "ledger")
    public void post() {
      runs.add("post");
    }

    @Scheduled(fixedRate = 36_500, timeUnit = TimeUnit.DAYS)
    @Scheduled(cron = "0 0 0 29 2 *", zone = "UTC")
    @SchedulerLock(name = "ledger")
    public void audit() {
      runs.add("audit");
    }
  }

  @Test
  void methodsThatShareALockNameMayHaveARepeatedScheduleInCommon() {
    start("eu", ProxyingMethods.class, SharingALockAndASchedule.class);
    eventually(() -> runs.size() == 2);
    awaitEnd("ledger");

    start("eu", ProxyingMethods.class, SharingALockAndASchedule.class);

    eventually(() -> runs.size() + skips(SkipReason.ALREADY_RUN) == 4);
    assertThat(runs).containsExactlyInAnyOrder("post", "audit");
    assertThat(rateAsRelease1("post").ran()).isFalse();
    assertThat(rateAsRelease1("audit").ran()).isFalse();
  }

  @Test
  void aScheduleInCommonRepeatsNoFiringOfRelease1() {
    assertThat(rateAsRelease1("post").ran()).isTrue();

    start("eu", ProxyingMethods.class, SharingALockAndASchedule.class);

    eventually(() -> runs.size() + skips(SkipReason.ALREADY_RUN) == 2);
    assertThat(runs).containsExactly("audit");
  }

  private JobResult rateAsRelease1(String method) {
    String job = SharingALockAndASchedule.class.getName() + "." + method;
    return node.locker.jobs().run(job, Firing.at(Instant.EPOCH, "rate PT876000H"), lease -> {});
  }

  static class FailingOnce {
    private final Queue<String> runs;

    FailingOnce(Queue<String> runs) {
      this.runs = runs;
    }

    @Scheduled(fixedRateString = RARELY)
    @SchedulerLock(name = "ledger")
    @SingletonJob(retries = "1", retryBackoff = "200ms")
    public void run() {
      runs.add("attempt " + Lease.current().orElseThrow().attempt());
      if (runs.size() == 1) {
        throw new IllegalStateException("no paper");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {ProxyingMethods.class, ProxyingTheScheduler.class})
  void aMethodThatThrewIsRetried(Class<?> mode) {
    start("eu", mode, FailingOnce.class);

    eventually(() -> runs.size() == 2);
    assertThat(runs).containsExactly("attempt 1", "attempt 2");
  }

  static class SpacedOut {
    @Scheduled(cron = "@daily", zone = "UTC")
    @SchedulerLock(name = "ledger", lockAtLeastFor = "PT5M")
    @SingletonJob(catchUp = "all")
    public void run() {}
  }

  @Test
  void catchingUpOnAllFiringsIsRefusedBesideLockAtLeastFor() {
    assertThatThrownBy(() -> start("eu", ProxyingMethods.class, SpacedOut.class))
        .hasMessageContainingAll("SpacedOut.run", "Remove lockAtLeastFor");
  }

  @ParameterizedTest
  @ValueSource(classes = {ProxyingMethods.class, ProxyingTheScheduler.class})
  void anOldNodesLockKeepsTheJobOutAndNoRunIsRecorded(Class<?> mode) {
    AtomicInteger asked = new AtomicInteger();
    LockProvider old =
        config -> {
          asked.incrementAndGet();
          return Optional.empty();
        };

    start("eu", own -> own.alongside(old), mode, Settlement.class);

    eventually(() -> asked.get() + runs.size() > 0);
    assertNothingRanOrWasRecorded();
  }

  @Test
  void aLockThatAnotherProviderRefusesIsASkip() {
    start("eu", own -> config -> Optional.empty(), ProxyingMethods.class, Settlement.class);

    assertSkippedAsBusy();
  }

  @Test
  void aLockThatSoloistsProviderRefusesIsASkip() {
    SimpleLock held =
        node.provider.lock(Node.config("settle-eu", ofMinutes(10), Duration.ZERO)).orElseThrow();
    try {
      start("eu", ProxyingMethods.class, Settlement.class);

      assertSkippedAsBusy();
    } finally {
      held.unlock();
    }
  }

  private void assertSkippedAsBusy() {
    eventually(() -> node.events.stream().anyMatch(e -> e.type() == LockEvent.Type.RELEASED));
    assertNothingRanOrWasRecorded();
    assertThat(skips(SkipReason.BUSY)).isOne();
  }

  private void assertNothingRanOrWasRecorded() {
    contexts.forEach(AnnotationConfigApplicationContext::close);
    assertThat(runs).isEmpty();
    assertThat(node.locker.admin().jobs()).isEmpty();
    assertThat(node.events.stream().flatMap(event -> event.result().stream()))
        .noneMatch(JobResult::ran);
  }

  /** Release 1 claimed the firing under the class and the method. */
  private JobResult asRelease1(Class<?> type, String method) {
    return node.locker.jobs().run(type.getName() + "." + method, Firing.at(Instant.EPOCH), l -> {});
  }

  private void awaitEnd(String job) {
    eventually(
        () ->
            node.locker.admin().inspect(job).holders().isEmpty()
                && node.locker
                    .admin()
                    .jobs()
                    .flatMap(status -> status.runs().stream())
                    .anyMatch(run -> run.outcome() == Outcome.SUCCEEDED));
  }

  private long skips(SkipReason reason) {
    return node.events.stream()
        .flatMap(event -> event.result().flatMap(JobResult::skipReason).stream())
        .filter(reason::equals)
        .count();
  }

  private static void eventually(Callable<Boolean> condition) {
    await()
        .dontCatchUncaughtExceptions()
        .pollInterval(ofMillis(20))
        .atMost(ofMinutes(1))
        .until(condition);
  }

  private void start(String region, Class<?>... classes) {
    start(region, own -> own, classes);
  }

  private void start(
      String region, Function<SoloistLockProvider, LockProvider> provider, Class<?>... classes) {
    AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    contexts.add(context);
    context
        .getEnvironment()
        .getPropertySources()
        .addFirst(new MapPropertySource("test", Map.of("region", region)));
    context.getBeanFactory().registerSingleton("locker", node.locker);
    context.getBeanFactory().registerResolvableDependency(Queue.class, runs);
    context.registerBean(LockProvider.class, () -> provider.apply(node.provider));
    ThreadPoolTaskScheduler scheduler = new ThreadPoolTaskScheduler();
    scheduler.setClock(schedulerClock);
    context.registerBean(ThreadPoolTaskScheduler.class, () -> scheduler);
    context.register(classes);
    context.refresh();
  }
}
