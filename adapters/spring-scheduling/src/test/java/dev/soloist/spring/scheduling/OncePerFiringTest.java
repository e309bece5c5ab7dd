package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.JobOptions;
import dev.soloist.Overlap;
import dev.soloist.SkipReason;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.annotation.Scheduled;

@SuppressWarnings("FutureReturnValueIgnored")
class OncePerFiringTest {
  // With overlap allowed only the claim can stop a duplicate, and a slow machine drops no tick.
  private static final JobOptions CLAIM_ONLY = JobOptions.defaults().withOverlap(Overlap.ALLOW);

  @AutoClose final Cluster cluster = new Cluster();
  final Runs runs = new Runs(ofMillis(5));

  record EverySecond(Runs runs) {
    @Scheduled(cron = "* * * * * *")
    void run() {
      runs.run();
    }
  }

  @Test
  void runsOnTheSpringVersionThatTheBuildChose() {
    assertThat(TaskScheduler.class.getPackage().getImplementationVersion())
        .isEqualTo(System.getProperty("expected.spring.version"));
  }

  @ParameterizedTest
  @EnumSource
  void anUnchangedCronMethodRunsOncePerTickOnThreeSkewedReplicas(Threading threading) {
    for (int skew : new int[] {0, 150, 300}) {
      cluster.replica().decorating(scheduler(threading, skew)).start(new EverySecond(runs));
    }
    eventually().until(() -> runs.count() >= 3 && cluster.skips(SkipReason.ALREADY_RUN) >= 4);

    assertThat(runs.firings())
        .doesNotHaveDuplicates()
        .allMatch(tick -> tick.toEpochMilli() % 1000 == 0);
    assertThat(cluster.jobNames()).containsExactly(EverySecond.class.getName() + ".run");
    assertThat(runs.all().get(0).thread().getClass().getSimpleName().equals("VirtualThread"))
        .isEqualTo(Threading.VIRTUAL && threading == Threading.THREAD_PER_TASK);
  }

  @ParameterizedTest
  @EnumSource
  void fiftySkewedTicksOfACustomTriggerGiveFiftyRuns(Threading threading) {
    Instant first = Instant.now().plusMillis(500).truncatedTo(ChronoUnit.MILLIS);
    List<Instant> ticks = IntStream.range(0, 50).mapToObj(i -> first.plusMillis(40L * i)).toList();
    SingletonTask task = SingletonTask.named("job", runs).withOptions(CLAIM_ONLY);
    List<Future<?>> futures = new ArrayList<>();
    for (int skew : new int[] {0, 150, 300}) {
      futures.add(inOrder(threading, skew).schedule(task, at(ticks)));
    }
    // A replica that is ahead defers its firings, and reports no skip if another has run them.
    eventually().until(() -> runs.count() >= 50 && futures.stream().allMatch(Future::isDone));
    cluster.close();

    assertThat(runs.firings()).containsExactlyInAnyOrderElementsOf(ticks);
  }

  @ParameterizedTest
  @EnumSource
  void aHundredJitteredTicksOfAFixedRateAreNeitherDroppedNorDoubled(Threading threading) {
    Duration period = ofMillis(25);
    for (int skew : new int[] {0, 7, 19}) {
      Random jitter = new Random(skew);
      Runnable job =
          () -> {
            LockSupport.parkNanos(jitter.nextInt(30_000_000));
            runs.run();
          };
      inOrder(threading, skew)
          .scheduleAtFixedRate(SingletonTask.named("job", job).withOptions(CLAIM_ONLY), period);
    }
    // A replica that starts late may claim the current tick ahead of one that is catching up.
    long first = (System.currentTimeMillis() / 25 + 4) * 25;
    List<Instant> ticks =
        IntStream.range(0, 100).mapToObj(i -> Instant.ofEpochMilli(first + 25L * i)).toList();

    eventually().untilAsserted(() -> assertThat(runs.firings()).containsAll(ticks));
    assertThat(runs.firings()).doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @EnumSource
  void aFixedDelayHoldsAcrossReplicasThatStartAtDifferentTimes(Threading threading) {
    Duration delay = ofMillis(200);
    for (int phase : new int[] {0, 70, 140}) {
      cluster
          .decorated(threading)
          .scheduler()
          .scheduleWithFixedDelay(
              SingletonTask.named("job", runs), Instant.now().plusMillis(phase), delay);
    }
    List<Runs.Run> all = runs.awaitAtLeast(runs.count() + 6);

    for (int i = 1; i < all.size(); i++) {
      // The store counts in whole milliseconds.
      assertThat(Duration.ofNanos(all.get(i).start() - all.get(i - 1).end()))
          .isGreaterThan(delay.minusMillis(2));
    }
  }

  /** Returns a scheduler that starts one replica's runs in the order of their ticks. */
  private TaskScheduler inOrder(Threading threading, int skewMillis) {
    TaskScheduler scheduler = threading.inOrder(skewed(skewMillis), cluster.errors::add);
    return cluster.replica().decorating(scheduler).start().scheduler();
  }

  private TaskScheduler scheduler(Threading threading, int skewMillis) {
    return threading.scheduler(skewed(skewMillis), cluster.errors::add);
  }

  private static Clock skewed(int millis) {
    return Clock.offset(Clock.systemUTC(), ofMillis(millis));
  }

  private static Trigger at(List<Instant> ticks) {
    Queue<Instant> left = new ConcurrentLinkedQueue<>(ticks);
    return context -> left.poll();
  }
}
