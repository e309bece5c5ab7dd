package dev.soloist.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import dev.soloist.Firing;
import dev.soloist.JobOptions;
import dev.soloist.JobRun;
import dev.soloist.LockStoreException;
import dev.soloist.Outcome;
import dev.soloist.jobs.HistoryEntry.Cause;
import dev.soloist.jobs.HistoryEntry.Missed;
import dev.soloist.jobs.JobRequest.Step;
import dev.soloist.jobs.JobRequest.StepState;
import dev.soloist.spi.AcquireResult;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Replies and entries of the history that come late, or never. */
class LateWritesTest extends Replicas {
  private static final Schedule EACH_10S = Schedule.fixedRate(Duration.ofSeconds(10));
  private static final RequestOptions ASK = RequestOptions.defaults();

  /** Locks still work. */
  private static void refuseRecords(Node node) {
    node.link.refuse(Set.of("write"), "connection refused");
  }

  private JobRegistration register(Node node, JobOptions options) {
    return node.locker.jobs().register(ScheduledJob.of("billing", EACH_10S, options), firing -> {});
  }

  private List<StepState> backfill(String firing, RequestOptions options) {
    JobRequest request = admin.backfill("billing", at(firing), at(firing), options);
    clock.advance(Duration.ofSeconds(4));
    return statesOf(request);
  }

  private List<StepState> statesOf(JobRequest request) {
    return admin.request("billing", request.id()).orElseThrow().steps().stream()
        .map(Step::state)
        .toList();
  }

  @Test
  void aGapThatIsWrittenAfterALaterOneIsStillRecorded() {
    Node slow = start("a").schedule(EACH_10S, PLAIN);
    until("15s");
    slow.link.cut();
    until("43s");
    refuseRecords(slow);
    until("46s");
    slow.link.cut();
    until("1m23s");
    start("b").schedule(EACH_10S, PLAIN);
    until("1m25s");
    slow.link.heal();
    until("2m");
    assertThat(missed())
        .extracting(Missed::first, Missed::last)
        .containsExactlyInAnyOrder(tuple(at("20s"), at("30s")), tuple(at("50s"), at("1m10s")));
  }

  @Test
  void aFiringThatRanElsewhereWhileTheOwnClaimHungIsNotRecordedAsMissed() {
    Node slow = start("a");
    Node other = start("b");
    JobRegistration job = register(slow, PLAIN);
    until("10s");
    job.begin(Firing.at(at("10s"))).execute(slow::note);
    until("20s");
    slow.link.script =
        (method, call) -> {
          if (method.equals("acquire")) {
            slow.link.heal();
            other.locker.jobs().run("billing", Firing.at(at("20s")), other::note);
            until("30s");
            job.begin(Firing.at(at("30s"))).execute(slow::note);
          }
          return call.get();
        };
    job.begin(Firing.at(at("20s"))).execute(slow::note);
    until("35s");
    assertThat(firings()).containsExactly(at("10s"), at("20s"), at("30s"));
    assertThat(missed()).isEmpty();
  }

  @Test
  void aSuccessWhoseEndWasNeverWrittenIsRunAgainOnlyByForce() {
    Node dying = start("a");
    JobRegistration job = register(dying, PLAIN);
    until("10s");
    job.begin(Firing.at(at("10s")))
        .execute(
            lease -> {
              until("13s");
              refuseRecords(dying);
            });
    job.close();
    dying.kill();
    start("b").schedule(EACH_10S, PLAIN);
    until("21s");
    assertThat(backfill("10s", ASK)).singleElement().matches(StepState::isLeftOut);
    assertThat(firings()).doesNotContain(at("10s"));
  }

  @ParameterizedTest
  @CsvSource({"false, true, NOT_ON_RECORD", "false, false, NOT_ON_RECORD", "true, true, SUCCEEDED"})
  void aRunThatLostItsLockIsRunAgainUnforcedOnlyIfItThrew(
      boolean threw, boolean history, StepState expected) {
    start("a")
        .schedule(
            ScheduledJob.of("billing", HOURLY, PLAIN.withHistory(history)),
            lease -> {
              if (lease.attempt() == 1) {
                admin.forceRelease("billing");
                if (threw) {
                  throw new IllegalStateException("the write was fenced out");
                }
              }
            });
    until("1h1m");
    assertThat(billing().status().runs().get(0).outcome()).isEqualTo(Outcome.LOST);
    assertThat(backfill("1h", ASK)).containsExactly(expected);
    assertThat(runs).hasSize(threw ? 2 : 1);
  }

  @ParameterizedTest
  @CsvSource({"false, NOT_ON_RECORD", "true, SUCCEEDED"})
  void aRequestThatWaitsForARetryWhichLosesItsLockRunsOnlyIfThatThrew(
      boolean threw, StepState expected) {
    Node node = start("a");
    List<JobRequest> requests = new ArrayList<>();
    node.schedule(
        ScheduledJob.of("billing", HOURLY, PLAIN.withRetries(1)),
        lease -> {
          if (runs.size() == 2) {
            requests.add(admin.rerun("billing", at("1h"), ASK));
            clock.advance(Duration.ofSeconds(4));
            assertThat(statesOf(requests.get(0))).containsExactly(StepState.WAITING);
            admin.forceRelease("billing");
          }
          if (runs.size() == 1 || (runs.size() == 2 && threw)) {
            throw new IllegalStateException("the bank is down");
          }
        });
    start("b")
        .locker
        .jobs()
        .register(ScheduledJob.of("billing", HOURLY, PLAIN.withRetries(1)), firing -> {});
    until("1h30m");
    assertThat(statesOf(requests.get(0))).containsExactly(expected);
    assertThat(runs).hasSize(threw ? 3 : 2);
  }

  @ParameterizedTest
  @CsvSource({"false, 2", "true, 3"})
  void aRetryThatWaitsForARequestWhichLosesItsLockRunsOnlyIfThatThrew(boolean threw, int expected) {
    JobOptions options = PLAIN.withRetries(1).withRetryBackoff(Duration.ofMinutes(10));
    start("a")
        .schedule(
            ScheduledJob.of("billing", HOURLY, options),
            lease -> {
              if (runs.size() == 2) {
                admin.forceRelease("billing");
              }
              if (runs.size() == 1 || (runs.size() == 2 && threw)) {
                throw new IllegalStateException("the bank is down");
              }
            });
    until("1h1m");
    assertThat(backfill("1h", ASK)).containsExactly(StepState.FAILED);
    until("1h30m");
    assertThat(runs).hasSize(expected);
  }

  @Test
  void aRequestThatWasTakenForCrashedSucceedsWhenItsReplicaReportsBack() {
    Node node = start("a");
    node.schedule(ScheduledJob.of("billing", HOURLY, PLAIN), lease -> node.link.cut());
    until("10s");
    start("b").locker.jobs().register(ScheduledJob.of("billing", HOURLY, PLAIN), firing -> {});
    String id = admin.trigger("billing", ASK).id();
    until("3m");
    assertThat(admin.request("billing", id).orElseThrow().state())
        .isEqualTo(JobRequest.State.FAILED);
    node.link.heal();
    until("4m");
    JobRequest request = admin.request("billing", id).orElseThrow();
    assertThat(request.state()).isEqualTo(JobRequest.State.SUCCEEDED);
    assertThat(statesOf(request)).containsExactly(StepState.SUCCEEDED);
    assertThat(runs).hasSize(1);
  }

  @Test
  void aLateReplyFromBeforeAPauseDoesNotEndItInTheRecord() {
    Node first = start("a").schedule(EACH_MINUTE, ALL);
    until("1m10s");
    first.stop();
    Node slow = start("b");
    pauseBehindTheNextInspect(slow, slow.link::cut);
    slow.schedule(EACH_MINUTE, ALL);
    until("1m20s");
    slow.kill();
    until("5m30s");
    admin.resume("billing");
    start("c").schedule(EACH_MINUTE, ALL);
    until("6m10s");
    assertThat(firings()).containsExactly(at("1m"), at("6m"));
  }

  @Test
  void aShortPauseBehindALateReplyDoesNotEndCatchingUp() {
    Node first = start("a").schedule(EACH_MINUTE, ALL);
    until("1m10s");
    first.stop();
    Node slow = start("b");
    pauseBehindTheNextInspect(slow, () -> {});
    List<Firing> launched = new ArrayList<>();
    slow.locker.jobs().register(ScheduledJob.of("billing", EACH_MINUTE, ALL), launched::add);
    until("1m10.5s");
    admin.resume("billing");
    until("2m50s");
    assertThat(launched).contains(Firing.at(at("2m")));
  }

  private void pauseBehindTheNextInspect(Node node, Runnable afterLaterWrites) {
    AtomicBoolean paused = new AtomicBoolean();
    node.link.script =
        (method, call) -> {
          Object reply = call.get();
          if (method.equals("inspect") && !paused.getAndSet(true)) {
            admin.pause("billing");
          } else if (method.equals("write") && paused.get()) {
            afterLaterWrites.run();
          }
          return reply;
        };
  }

  @Test
  void aResumeThatAnOutageKeptFromTheRecordIsNotReportedAsDone() {
    start("a").schedule(EACH_MINUTE, ALL);
    until("1m10s");
    admin.pause("billing");
    Node operator = start("operator");
    operator.link.script =
        (method, call) -> {
          if (method.equals("setPaused")) {
            operator.link.cut();
          }
          return call.get();
        };
    assertThatExceptionOfType(LockStoreException.class)
        .isThrownBy(() -> operator.locker.admin().resume("billing"))
        .matches(LockStoreException::isInDoubt);
  }

  @Test
  void aRetryEndsAClaimWhoseReleaseIsLateSoThatNoRerunRepeatsIt() {
    Node node = start("a");
    Node other = start("b");
    // The window ends before the lease does, so the retry comes before any rerun.
    Duration window = Duration.ofSeconds(5);
    JobOptions options =
        PLAIN.withRetries(1).withMaxAttempts(2).withStartWithin(window).withCatchUpWindow(window);
    scheduleAFailureWhoseReleaseIsLate(node, options);
    until("1h");
    while (runs.size() < 2 && clock.instant().isBefore(at("1h5m"))) {
      clock.advance(Duration.ofMillis(10));
    }
    other.locker.jobs().run("billing", Firing.at(at("1h")), PLAIN.withMaxAttempts(2), other::note);
    assertThat(attempts())
        .extracting(HistoryEntry.Attempt::origin)
        .containsExactly(HistoryEntry.Origin.SCHEDULE, HistoryEntry.Origin.RETRY);
    assertThat(runs).extracting(Run::node).containsExactly("a", "a");
  }

  /** The rerun's replica writes nothing to the job's record, as one of 0.1.0 would not. */
  @ParameterizedTest
  @CsvSource({"1h1m1s, false, ab", "1h5m, false, ab", "1h1m1s, true, aba", "1h5m, true, aba"})
  void aRetryGivesWayToARerunThatOnlyTheClaimShowsUnlessThatThrows(
      String end, boolean threw, String nodes) {
    Node node = start("a");
    Duration window = Duration.ofSeconds(5);
    JobOptions rerun = PLAIN.withMaxAttempts(2).withPermits(2);
    JobOptions options =
        rerun
            .withRetries(1)
            .withRetryBackoff(Duration.ofMinutes(2))
            .withStartWithin(window)
            .withCatchUpWindow(window);
    scheduleAFailureWhoseReleaseIsLate(node, options);
    until("1h1m");
    Node other = start("b");
    JobRun run = other.locker.jobs().begin("billing", Firing.at(at("1h")), rerun, () -> {});
    other.note(run.lease());
    run.start().close();
    until(end);
    run.finish(threw ? new IllegalStateException("the bank is still down") : null);
    until("1h20m");
    assertThat(runs).extracting(Run::node).containsExactly(nodes.split(""));
    assertThat(billing().pendingRetries()).isZero();
  }

  private static void scheduleAFailureWhoseReleaseIsLate(Node node, JobOptions options) {
    node.schedule(
        ScheduledJob.of("billing", HOURLY, options),
        lease -> {
          if (lease.attempt() == 1) {
            refuseReleasesUntilTheNextGrant(node);
            throw new IllegalStateException("the bank is down");
          }
        });
  }

  private static void refuseReleasesUntilTheNextGrant(Node node) {
    node.link.script =
        (method, call) -> {
          if (method.equals("release")) {
            throw LockStoreException.refused("connection refused", null);
          }
          Object reply = call.get();
          if (reply instanceof AcquireResult.Granted) {
            node.link.heal();
          }
          return reply;
        };
  }

  @Test
  void aWriteThatWaitsForItsNextTryIsMadeAtAShutdown() {
    Node node = start("a");
    node.schedule(
        ScheduledJob.of("billing", HOURLY, PLAIN),
        lease -> {
          refuseRecords(node);
          throw new IllegalStateException("the bank is down");
        });
    until("1h5s");
    assertThat(attempts()).noneMatch(run -> run.exceptionMessage().isPresent());
    node.link.heal();
    node.stop();
    assertThat(attempts().get(0).exceptionMessage()).contains("the bank is down");
  }

  @Test
  void aForcedRunThatFailsIsNoProofThatTheFiringNeverSucceeded() {
    start("a")
        .schedule(
            ScheduledJob.of("billing", EACH_10S, PLAIN),
            lease -> {
              if (lease.attempt() > 1) {
                throw new IllegalStateException("already billed");
              }
            });
    until("10m");
    assertThat(backfill("10s", ASK.withForce(true))).containsExactly(StepState.FAILED);
    until("20m");
    assertThat(backfill("10s", ASK)).containsExactly(StepState.NOT_ON_RECORD);
  }

  @Test
  void aFailureThatIsWrittenAfterItsRerunIsNoProofOnceTheRerunHasLeftTheHistory() {
    JobOptions twice = PLAIN.withMaxAttempts(2).withLease(Duration.ofSeconds(6));
    Node slow = start("a");
    JobRegistration job = register(slow, twice);
    until("10s");
    JobRun first = job.begin(Firing.at(at("10s")));
    first.start().close();
    slow.link.cut();
    start("b").schedule(EACH_10S, twice);
    first.finish(new IllegalStateException("the bank is down"));
    job.close();
    until("8m");
    assertThat(runs.get(0)).extracting(Run::firing, Run::attempt).containsExactly(at("10s"), 2);
    slow.link.heal();
    until("22m");
    assertThat(backfill("10s", ASK)).containsExactly(StepState.NOT_ON_RECORD);
    until("40m");
    assertThat(backfill("10s", ASK)).containsExactly(StepState.NOT_ON_RECORD);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aClaimThatIsNeverHeardOfDoesNotHideTheGapBeforeIt(boolean replyIsLost) {
    JobOptions brief = PLAIN.withLease(Duration.ofSeconds(6));
    Node slow = start("a");
    JobRegistration job = register(slow, brief);
    until("10s");
    job.begin(Firing.at(at("10s"))).execute(slow::note);
    until("30s");
    slow.link.script =
        (method, call) -> {
          Object reply = call.get();
          if (method.equals("acquire")) {
            slow.link.cut();
            start("b").schedule(EACH_10S, brief);
            until("45s");
            if (replyIsLost) {
              throw new LockStoreException("timed out", null);
            }
            slow.link.heal();
          }
          return reply;
        };
    Throwable thrown = catchThrowable(() -> job.begin(Firing.at(at("30s"))).execute(slow::note));
    assertThat(thrown != null).isEqualTo(replyIsLost);
    slow.link.heal();
    until("50s");
    job.begin(Firing.at(at("50s"))).execute(slow::note);
    until("55s");
    assertThat(firings()).containsExactly(at("10s"), at("40s"), at("50s"));
    assertThat(missed())
        .extracting(Missed::first, Missed::cause)
        .contains(tuple(at("20s"), Cause.UNCONFIRMED));
  }

  @Test
  void aRequestedRunOfAMissedFiringIsNotRepeatedAfterACrash() {
    JobOptions twice = PLAIN.withMaxAttempts(2);
    Node first = start("a").schedule(HOURLY, twice);
    until("59m");
    first.stop();
    until("1h5m");
    Node dying = start("b");
    dying.schedule(ScheduledJob.of("billing", HOURLY, twice), lease -> dying.kill());
    until("1h10m");
    admin.rerun("billing", at("1h"), ASK);
    until("1h11m");
    start("c").schedule(HOURLY, twice);
    until("1h20m");
    assertThat(firings()).containsExactly(at("1h"));
    assertThat(backfill("1h", ASK)).containsExactly(StepState.SUCCEEDED);
  }

  @Test
  void aRefusalThatTellsOfTheOwnPendingClaimDoesNotHideTheGapBeforeIt() {
    Node slow = start("a");
    JobRegistration job = register(slow, PLAIN);
    until("10s");
    job.begin(Firing.at(at("10s"))).execute(slow::note);
    until("30s");
    slow.link.script =
        (method, call) -> {
          Object reply = call.get();
          if (method.equals("acquire")) {
            slow.link.heal();
            job.begin(Firing.at(at("20s"))).execute(slow::note);
          }
          return reply;
        };
    job.begin(Firing.at(at("30s"))).execute(slow::note);
    until("35s");
    assertThat(firings()).containsExactly(at("10s"), at("30s"));
    assertThat(missed()).extracting(Missed::first).containsExactly(at("20s"));
  }
}
