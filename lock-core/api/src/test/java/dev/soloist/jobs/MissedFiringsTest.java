package dev.soloist.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.soloist.Firing;
import dev.soloist.JobResult;
import dev.soloist.JobRun;
import dev.soloist.JobTask;
import dev.soloist.LockEvent;
import dev.soloist.LockStoreException;
import dev.soloist.SkipReason;
import dev.soloist.jobs.HistoryEntry.Cause;
import dev.soloist.jobs.HistoryEntry.Missed;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** With default options, a firing runs within its time or is recorded, logged and counted. */
class MissedFiringsTest extends Replicas {

  @Test
  void aDeployThatSpansAFiringIsToldOfOnceAndLeavesTheJobOverdue() {
    Node first = start("a").schedule(HOURLY, PLAIN);
    until("59m");
    first.stop();
    until("1h5m");
    Node second = start("b").schedule(HOURLY, PLAIN);
    start("c").schedule(HOURLY, PLAIN);
    until("1h6m");
    assertThat(runs).isEmpty();
    assertThat(missed())
        .extracting(Missed::first, Missed::count, Missed::cause)
        .containsExactly(tuple(at("1h"), 1L, Cause.NO_REPLICA));
    assertThat(warnings).singleElement().asString().contains("'billing'", "no replica");
    assertThat(second.locker.jobs().overdueJobs()).containsExactly("billing");
    assertThat(billing().isOverdue()).isTrue();
    until("2h1s");
    assertThat(second.locker.jobs().overdueJobs()).isEmpty();
    assertThat(billing().isOverdue()).isFalse();
    assertThat(finalEvents(LockEvent.Type.MISSED))
        .singleElement()
        .satisfies(event -> assertThat(event.missed().orElseThrow().count()).isEqualTo(1));
  }

  @Test
  void aReplicaThatStartsWithinStartWithinRunsTheFiring() {
    Node first = start("a").schedule(HOURLY, PLAIN);
    until("59m");
    first.stop();
    until("1h40s");
    start("b").schedule(HOURLY, PLAIN);
    until("1h41s");
    assertThat(firings()).containsExactly(at("1h"));
  }

  @ParameterizedTest
  @CsvSource({"1h21s, 1", "1h1m10s, 0"})
  void aFiringIsTriedAgainThroughAShortOutage(String end, int ran) {
    List<Node> all =
        List.of(start("a").schedule(HOURLY, PLAIN), start("b").schedule(HOURLY, PLAIN));
    until("59m59s");
    all.forEach(node -> node.link.cut());
    until(end);
    all.forEach(node -> node.link.heal());
    clock.advance(Duration.ofSeconds(2));
    assertThat(runs).hasSize(ran);
    assertThat(missed())
        .extracting(Missed::cause)
        .hasSize(1 - ran)
        .allMatch(Cause.STORE_FAILED::equals);
  }

  @Test
  void aFiringIsNeverTriedPastTheNextOne() {
    Node node = start("a").schedule(Schedule.fixedRate(Duration.ofSeconds(10)), PLAIN);
    until("15s");
    node.link.cut();
    until("43s");
    node.link.heal();
    until("45s");
    assertThat(firings()).containsExactly(at("10s"), at("40s"));
    assertThat(missed())
        .extracting(Missed::first, Missed::last, Missed::cause)
        .containsExactly(tuple(at("20s"), at("30s"), Cause.STORE_FAILED));
  }

  @Test
  void anOverdueFixedDelayRunsAsSoonAsTheStoreIsBack() {
    Node node = start("a").schedule(Schedule.fixedDelay(Duration.ofHours(1)), PLAIN);
    until("59m");
    node.link.cut();
    until("1h10m");
    assertThat(node.locker.jobs().overdueJobs()).containsExactly("billing");
    node.link.heal();
    until("1h10m2s");
    assertThat(runs).hasSize(2);
    assertThat(node.locker.jobs().overdueJobs()).isEmpty();
    until("2h10m");
    assertThat(runs).hasSize(2);
  }

  @Test
  void anOverrunIsOneStretch() {
    JobTask<RuntimeException> slowOnce =
        lease -> {
          if (runs.size() == 1) {
            until("5m30s");
          }
        };
    start("a").schedule(ScheduledJob.of("billing", EACH_MINUTE), slowOnce);
    start("b").schedule(ScheduledJob.of("billing", EACH_MINUTE), slowOnce);
    until("6m10s");
    assertThat(firings()).containsExactly(at("1m"), at("6m"));
    assertThat(missed())
        .extracting(Missed::first, Missed::last, Missed::count, Missed::cause)
        .containsExactly(tuple(at("2m"), at("5m"), 4L, Cause.BUSY));
  }

  @Test
  void aSchedulerThatIsLateMakesTheJobOverdueButMissesNothingYet() {
    Node node = start("a");
    JobRegistration job = node.locker.jobs().register(ScheduledJob.of("billing", HOURLY), f -> {});
    until("1h10m");
    assertThat(node.locker.jobs().overdueJobs()).containsExactly("billing");
    assertThat(job.begin(HOURLY.firing(at("1h"))).execute(lease -> {}).ran()).isTrue();
    assertThat(node.locker.jobs().overdueJobs()).isEmpty();
    assertThat(missed()).isEmpty();
  }

  @Test
  void aFiringThatALateReplicaRunsAfterAllLeavesItsStretch() {
    JobRegistration late =
        start("late").locker.jobs().register(ScheduledJob.of("billing", HOURLY), firing -> {});
    until("3h10m");
    start("b").schedule(HOURLY, PLAIN);
    until("3h11m");
    late.begin(HOURLY.firing(at("2h"))).execute(lease -> {});
    assertThat(missed())
        .extracting(Missed::first, Missed::last, Missed::count)
        .containsExactly(tuple(at("1h"), at("1h"), 1L), tuple(at("3h"), at("3h"), 1L));
  }

  @Test
  void aClaimThatIsGivenBackAtAShutdownIsRecorded() {
    Node node = start("a");
    JobRegistration job = node.locker.jobs().register(ScheduledJob.of("billing", HOURLY), f -> {});
    until("1h");
    JobRun run = job.begin(HOURLY.firing(at("1h")));
    job.close();
    run.giveBack();
    assertThat(missed()).extracting(Missed::first).containsExactly(at("1h"));
    assertThat(job.begin(HOURLY.firing(at("1h"))).skipped().flatMap(JobResult::skipReason))
        .contains(SkipReason.SHUTDOWN);
    start("b").schedule(HOURLY, PLAIN);
    until("1h1s");
    assertThat(firings()).containsExactly(at("1h"));
    assertThat(missed()).isEmpty();
  }

  @Test
  void aPausedJobIsNotOverdue() {
    Node node = start("a").schedule(EACH_MINUTE, PLAIN);
    until("1m10s");
    admin.pause("billing");
    until("10m10s");
    assertThat(node.locker.jobs().overdueJobs()).isEmpty();
    assertThat(billing().isOverdue()).isFalse();
    admin.resume("billing");
    until("10m50s");
    assertThat(node.locker.jobs().overdueJobs()).isEmpty();
    assertThat(billing().isOverdue()).isFalse();
    until("11m10s");
    assertThat(missed())
        .extracting(Missed::count, Missed::cause)
        .containsExactly(tuple(9L, Cause.PAUSED));
    assertThat(warnings).isEmpty();
  }

  @Test
  void nothingIsLaunchedBeforeTheStartNorBeforeALaterDueTime() {
    Node first = start("a").schedule(HOURLY, ALL);
    until("10m");
    first.stop();
    until("1h10m");
    ScheduledJob job =
        ScheduledJob.of("billing", HOURLY, ALL)
            .withStart(at("1h30m"))
            .withDueTime(firing -> firing.plus(Duration.ofMinutes(20)));
    Node second = start("b").schedule(job, lease -> {});
    until("2h19m");
    assertThat(second.locker.jobs().overdueJobs()).isEmpty();
    assertThat(billing().isOverdue()).isFalse();
    until("2h21m");
    assertThat(runs)
        .extracting(Run::firing, Run::at)
        .containsExactly(tuple(at("1h"), at("1h30m")), tuple(at("2h"), at("2h20m")));
  }

  @Test
  void aLaunchThatTheSchedulerRefusesIsRepeated() {
    Node first = start("a").schedule(HOURLY, ALL);
    until("10m");
    first.stop();
    until("1h10m");
    List<Firing> launched = new ArrayList<>();
    start("b")
        .locker
        .jobs()
        .register(
            ScheduledJob.of("billing", HOURLY, ALL),
            firing -> {
              launched.add(firing);
              if (launched.size() < 3) {
                throw new IllegalStateException("the queue is full");
              }
            });
    until("1h10m20s");
    assertThat(launched).hasSize(3).containsOnly(Firing.at(at("1h")));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aClaimThatTimedOutIsRecordedIfNoRunIs(boolean tookEffect) {
    Node away = start("a").schedule(EACH_MINUTE, PLAIN);
    until("59.9s");
    away.link.script =
        (method, call) -> {
          if (method.equals("acquire") && tookEffect) {
            assertThat(call.get()).isNotNull();
          }
          throw new LockStoreException("read timed out", null);
        };
    start("b").schedule(EACH_MINUTE, PLAIN);
    until("2m30s");
    away.link.heal();
    until("2m40s");
    assertThat(firings()).isEqualTo(minutes(tookEffect ? 2 : 1, 2));
    assertThat(missed())
        .extracting(Missed::first, Missed::cause)
        .isEqualTo(tookEffect ? List.of(tuple(at("1m"), Cause.UNCONFIRMED)) : List.of());
  }

  @Test
  void aStoreThatCanBeReadButNotWrittenIsNotFlooded() {
    Node node = start("a").schedule(Schedule.fixedDelay(Duration.ofHours(1)), PLAIN);
    node.link.script =
        (method, call) -> {
          if (method.equals("acquire") && Collections.frequency(node.link.calls, method) < 100) {
            throw LockStoreException.refused("read-only", null);
          }
          return call.get();
        };
    until("10s");
    assertThat(Collections.frequency(node.link.calls, "acquire")).isBetween(5, 21);
  }

  @Test
  void anExecutorThatDiscardsATaskIsGivenTheNext() {
    AtomicInteger given = new AtomicInteger();
    Node node = start("a");
    node.locker
        .jobs()
        .schedule(
            ScheduledJob.of("billing", HOURLY),
            task -> {
              if (given.incrementAndGet() > 1) {
                task.run();
              }
            },
            node::note);
    until("2h1s");
    assertThat(firings()).containsExactly(at("2h"));
    assertThat(missed())
        .extracting(Missed::first, Missed::cause)
        .containsExactly(tuple(at("1h"), Cause.LATE));
  }

  @Test
  void frequentFiringsDoNotPutOffNoticingTheEndOfAPause() {
    ScheduledJob job =
        ScheduledJob.of(
            "billing",
            Schedule.fixedRate(Duration.ofSeconds(1)),
            PLAIN.withSpread(true).withRetries(1));
    JobTask<?> task =
        lease -> {
          if (clock.instant().isBefore(at("1m"))) {
            throw new IllegalStateException("leaves a retry that is due during the pause");
          }
        };
    List<Node> all = List.of(start("a").schedule(job, task), start("b").schedule(job, task));
    until("30s");
    String chosen =
        runs.stream()
            .filter(run -> run.firing().equals(at("29s")))
            .findFirst()
            .orElseThrow()
            .node();
    admin.pause("billing");
    until("50s");
    all.stream().filter(node -> node.name.equals(chosen)).forEach(Node::kill);
    until("1m10s");
    runs.clear();
    admin.resume("billing");
    until("1m17s");
    assertThat(firings()).contains(at("1m16s"));
  }
}
