package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.ManualClock;
import dev.soloist.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

class OptionsTest {
  final ManualClock clock = new ManualClock(Instant.now());
  @AutoClose final Cluster cluster = new Cluster(clock);
  final Runs runs = new Runs();

  record Configured(Runnable body) {
    @Scheduled(fixedDelayString = "1d")
    @SingletonJob(name = "${job.name:job}", minHold = "${job.min-hold:}", lease = "${job.lease:}")
    void run() {
      body.run();
    }
  }

  @Test
  void placeholdersGiveTheNameAndTheOptions() {
    start(Map.of("job.name", " billing ", "job.min-hold", " 10 M"), new Configured(runs));

    assertStaysTakenFor("billing", ofMinutes(10));
  }

  @Test
  void aCustomizerOverridesTheOptionsOfOneJob() {
    JobOptionsCustomizer customizer =
        (name, declared) -> name.equals("job") ? declared.withMinHold(ofHours(1)) : declared;
    start(Map.of("job.min-hold", "10m"), customizer, new Configured(runs));

    assertStaysTakenFor("job", ofHours(1));
  }

  @ParameterizedTest
  @ValueSource(strings = {"soon", "30", "-5s"})
  void aBadValueStopsStartUpAndNamesTheMethodAndTheOption(String lease) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> start(Map.of("job.lease", lease), new Configured(runs)))
        .withMessageContainingAll("Configured.run", "lease");
  }

  record Undefined() {
    @Scheduled(fixedDelayString = "1d")
    @SingletonJob(name = "${no.such.name}")
    void run() {}
  }

  record NotScheduled() {
    @SingletonJob
    void run() {}
  }

  record Contradictory() {
    @Scheduled(fixedDelayString = "1d")
    @SingletonJob
    @EveryReplica
    void run() {}
  }

  record RerunOfADelay() {
    @Scheduled(fixedDelayString = "1d")
    @SingletonJob(maxAttempts = "2")
    void run() {}
  }

  record WindowOfACron() {
    @Scheduled(cron = "@daily")
    @SingletonJob(onceWithin = "1h")
    void run() {}
  }

  record UnboundedWait() {
    @Scheduled(cron = "@daily")
    @SingletonJob(overlap = "Wait")
    void run() {}
  }

  record AllOfADelay() {
    @Scheduled(fixedDelayString = "1d")
    @SingletonJob(catchUp = "all")
    void run() {}
  }

  record RetriesOfAOneTimeTask() {
    @Scheduled(initialDelayString = "1d")
    @SingletonJob(retries = "3", startWithin = "1h")
    void run() {}
  }

  record UnknownCatchUp() {
    @Scheduled(cron = "@daily")
    @SingletonJob(catchUp = "true")
    void run() {}
  }

  static Stream<Arguments> mistakes() {
    return Stream.of(
        Arguments.of(new AllOfADelay(), "a fixed delay has no firing times"),
        Arguments.of(new RetriesOfAOneTimeTask(), "cannot have retries or startWithin"),
        Arguments.of(new UnknownCatchUp(), "catchUp must be one of"),
        Arguments.of(new Undefined(), "no.such.name"),
        Arguments.of(new NotScheduled(), "is not @Scheduled"),
        Arguments.of(new Contradictory(), "also @EveryReplica"),
        Arguments.of(new RerunOfADelay(), "maxAttempts needs a cron or a fixed rate"),
        Arguments.of(new WindowOfACron(), "onceWithin needs"),
        Arguments.of(new UnboundedWait(), "needs a bound"));
  }

  @ParameterizedTest
  @MethodSource("mistakes")
  void anAnnotationThatCannotWorkStopsStartUp(Object bean, String reason) {
    assertThatThrownBy(() -> cluster.annotated(bean))
        .hasMessageContainingAll(bean.getClass().getSimpleName() + ".run", reason);
  }

  @Test
  void aMarkedMethodWithSchedulingOffStopsStartUp() {
    Cluster.Replica replica = cluster.replica();
    TaskScheduler scheduler =
        new SingletonTaskScheduler(new ThreadPoolTaskScheduler(), replica.locker);

    assertThatIllegalStateException()
        .isThrownBy(() -> replica.start(scheduler, new Configured(runs)))
        .withMessageContaining("add @EnableScheduling");
  }

  record Disabled() {
    @Scheduled(cron = Scheduled.CRON_DISABLED)
    @SingletonJob
    void run() {}
  }

  @Test
  void aDisabledCronIsNoMistake() {
    assertThat(cluster.annotated(new Disabled()).context.isActive()).isTrue();
  }

  private void start(Map<String, Object> properties, Object... beans) {
    cluster
        .replica()
        .properties(properties)
        .configuration(Cluster.SingletonScheduling.class)
        .start(beans);
  }

  private void assertStaysTakenFor(String job, Duration minHold) {
    eventually().until(() -> cluster.outcome(job).equals(Optional.of(Outcome.SUCCEEDED)));
    clock.advance(minHold.minusSeconds(1));
    assertThat(cluster.admin().inspect(job).holders()).hasSize(1);
    clock.advance(ofSeconds(2));
    assertThat(cluster.admin().inspect(job).holders()).isEmpty();
  }
}
