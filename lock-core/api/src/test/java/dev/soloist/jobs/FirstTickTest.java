package dev.soloist.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.JobRun;
import dev.soloist.Locker;
import dev.soloist.SkipReason;
import dev.soloist.spi.LockStore;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A scheduler that fires a long rate's current tick at start-up, long after its nominal time. */
class FirstTickTest extends Replicas {
  private static final Schedule CENTURY = Schedule.fixedRate(Duration.ofDays(36_500));

  private final List<Instant> launched = new ArrayList<>();

  private JobRun fireAtStartUp(Node node) {
    Instant start = clock.instant();
    ScheduledJob job =
        ScheduledJob.of("billing", CENTURY, PLAIN.withMaxAttempts(2))
            .withDueTime(time -> time.equals(Instant.EPOCH) ? start : time);
    return node.locker
        .jobs()
        .register(job, firing -> launched.add(firing.time().orElseThrow()))
        .begin(CENTURY.firing(Instant.EPOCH));
  }

  @Test
  void aFiringAtTheEpochRuns() {
    assertThat(fireAtStartUp(start("a")).execute(lease -> {}).ran()).isTrue();
  }

  @Test
  void itsAgeForARerunCountsFromWhenItWasDue() {
    Node doomed = start("a");
    assertThat(fireAtStartUp(doomed).skipped()).isEmpty();
    assertThat(fireAtStartUp(start("b")).skipped().orElseThrow().skipReason())
        .hasValue(SkipReason.ALREADY_RUN);

    doomed.kill();
    until("45s");

    assertThat(launched).containsExactly(Instant.EPOCH);
  }

  @Test
  void aReadingThatShowsItsOwnClaimHidesNoMissedFiring() {
    Node first = start("a").schedule(HOURLY, PLAIN);
    until("1h10s");
    first.stop();
    until("4h10m");
    InvocationHandler slowToAnswer =
        (proxy, method, arguments) -> {
          Object answer = method.invoke(store, arguments);
          if (method.getName().equals("acquire")) {
            clock.advance(Duration.ofSeconds(1));
          }
          return answer;
        };
    Class<?>[] type = {LockStore.class};
    Object slow = Proxy.newProxyInstance(getClass().getClassLoader(), type, slowToAnswer);
    ScheduledJob job =
        ScheduledJob.of("billing", HOURLY)
            .withStart(at("4h10m0.05s"))
            .withDueTime(time -> time.equals(at("4h")) ? at("4h10m0.05s") : time);

    try (Locker locker = Locker.builder((LockStore) slow).clock(clock).build()) {
      locker.jobs().register(job, late -> {}).begin(HOURLY.firing(at("4h"))).execute(lease -> {});
      until("4h11m");
    }

    assertThat(missed()).extracting(HistoryEntry.Missed::count).containsExactly(2L);
  }
}
