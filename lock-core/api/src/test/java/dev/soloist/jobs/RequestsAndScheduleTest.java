package dev.soloist.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Firing;
import dev.soloist.JobRun;
import dev.soloist.jobs.JobRequest.State;
import dev.soloist.jobs.JobRequest.Step;
import dev.soloist.jobs.JobRequest.StepState;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;

/** Requests that meet a schedule's own runs, pauses, crashes and deploys. */
class RequestsAndScheduleTest extends Replicas {
  private static final RequestOptions ASK = RequestOptions.defaults();

  private JobRequest now(JobRequest request) {
    return admin.request("billing", request.id()).orElseThrow();
  }

  @Test
  void aBackfillDoesNotRepeatWhatRanUnderTheFormerName() {
    Node old = start("a").schedule(ScheduledJob.of("invoices", HOURLY), lease -> {});
    until("2h30m");
    old.stop();
    start("b").schedule(HOURLY, PLAIN.withFormerName("invoices"));
    until("3h30m");
    JobRequest request = admin.backfill("billing", at("1h"), at("2h"), ASK);
    until("3h31m");
    assertThat(firings()).containsExactly(at("1h"), at("2h"), at("3h"));
    assertThat(now(request).steps()).extracting(Step::state).containsOnly(StepState.NOT_ON_RECORD);
  }

  @Test
  void aBackfillDoesNotRepeatWhatAnOlderReplicaRanDuringAnInitialDelay() {
    Node old = start("a");
    start("b").schedule(ScheduledJob.of("billing", HOURLY).withStart(at("2h30m")), lease -> {});
    for (String firing : List.of("1h", "2h")) {
      until(firing);
      old.locker.jobs().run("billing", Firing.at(at(firing)), PLAIN.withHistory(false), old::note);
    }
    until("3h30m");
    admin.backfill("billing", at("0h"), at("3h"), ASK);
    until("3h31m");
    assertThat(firings()).containsExactly(at("1h"), at("2h"), at("3h"), at("0h"));
  }

  @Test
  void aBackfillJustAfterAPauseRunsWhatThePauseSkipped() {
    start("a").schedule(HOURLY, PLAIN);
    until("1h10m");
    admin.pause("billing");
    until("3h30m");
    admin.resume("billing");
    admin.backfill("billing", at("2h"), at("3h"), ASK);
    until("4h1m");
    assertThat(firings()).containsExactly(at("1h"), at("2h"), at("3h"), at("4h"));
    assertThat(missed())
        .extracting(HistoryEntry.Missed::cause)
        .containsExactly(HistoryEntry.Cause.PAUSED);
  }

  @Test
  void theScheduleDoesNotRepeatARequestedRunThatCrashed() {
    Node first = start("a").schedule(HOURLY, PLAIN.withMaxAttempts(3));
    until("10m");
    first.stop();
    until("1h10m");
    Node doomed = start("b");
    doomed.schedule(
        ScheduledJob.of("billing", HOURLY, PLAIN.withMaxAttempts(3)), lease -> doomed.kill());
    until("1h11m");
    JobRequest request = admin.rerun("billing", at("1h"), ASK);
    until("1h11m3s");
    start("c").schedule(HOURLY, PLAIN.withMaxAttempts(3));
    until("1h20m");
    assertThat(now(request).state()).isEqualTo(State.FAILED);
    assertThat(runs).extracting(Run::node).containsExactly("b");

    admin.rerun("billing", at("1h"), ASK);
    until("1h59m");
    assertThat(runs).extracting(Run::node).containsExactly("b", "c");
    assertThat(billing().state()).isEqualTo(JobState.OK);
  }

  @Test
  void rerunningAnOlderFiringLeavesAJobWhoseNewestCrashedFailing() {
    Node doomed = start("a");
    doomed.schedule(
        ScheduledJob.of("billing", HOURLY),
        lease -> {
          if (runs.size() == 1) {
            throw new IllegalStateException("the bank is down");
          }
          doomed.kill();
        });
    until("2h5m");
    start("b").schedule(HOURLY, PLAIN);
    until("2h6m");
    admin.rerun("billing", at("1h"), ASK);
    until("2h7m");
    assertThat(firings()).containsExactly(at("1h"), at("2h"), at("1h"));
    assertThat(billing().state()).isEqualTo(JobState.FAILING);
  }

  @Test
  void aFixedDelayThatFindsARequestedRunWaitsForItAndNotForAnotherDelay() {
    Schedule schedule = Schedule.fixedDelay(Duration.ofHours(1));
    Node node = start("a");
    Queue<Firing> launches = new ArrayDeque<>();
    JobRegistration job =
        node.locker.jobs().register(ScheduledJob.of("billing", schedule), launches::add);
    job.begin(schedule.firing(clock.instant())).execute(node::note);
    until("59m");
    admin.trigger("billing", ASK);
    until("59m3s");
    JobRun requested = job.begin(launches.remove());
    until("1h1s");
    assertThat(job.begin(schedule.firing(clock.instant())).skipped()).isPresent();
    until("1h20s");
    assertThat(launches).isEmpty();
    requested.execute(node::note);
    until("1h30s");
    assertThat(launches).hasSize(1);
    job.begin(launches.remove()).execute(node::note);
    until("1h5m");
    assertThat(runs).hasSize(3);
    assertThat(billing().state()).isEqualTo(JobState.OK);
  }

  /** As in a Quartz cluster, which keeps one launch of a trigger and gives it to any node. */
  @Test
  void aBackfillKeepsGoingWhenLaunchesGoToAnyReplica() {
    until("1m");
    List<Firing> stored = new ArrayList<>();
    List<Node> nodes = List.of(start("a"), start("b"));
    List<JobRegistration> jobs =
        nodes.stream()
            .map(
                node ->
                    node.locker.jobs().register(ScheduledJob.of("billing", HOURLY), stored::add))
            .toList();
    until("2m");
    JobRequest request = admin.backfill("billing", at("-19h"), at("0h"), ASK);
    for (int turn = 0, second = 0; second < 180; second++) {
      clock.advance(Duration.ofSeconds(1));
      if (!stored.isEmpty()) {
        Firing launch = stored.get(stored.size() - 1);
        stored.clear();
        int next = turn++ % 2;
        jobs.get(next).begin(launch).execute(nodes.get(next)::note);
      }
    }
    assertThat(now(request).state()).isEqualTo(State.SUCCEEDED);
    assertThat(firings()).hasSize(20).isSorted().doesNotHaveDuplicates();
  }
}
