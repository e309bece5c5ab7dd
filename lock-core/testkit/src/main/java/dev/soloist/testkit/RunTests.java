package dev.soloist.testkit;

import static dev.soloist.testkit.Timing.BRIEF;
import static dev.soloist.testkit.Timing.LONG;
import static dev.soloist.testkit.Timing.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.soloist.Firing;
import dev.soloist.JobGuard;
import dev.soloist.JobOptions;
import dev.soloist.JobResult;
import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.Owner;
import dev.soloist.RunRecord;
import dev.soloist.SkipReason;
import dev.soloist.spi.AcquireResult.AlreadyClaimed;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;

/** The record of a run: outcomes, claims that are given back, and reruns. */
interface RunTests {

  @Test
  default void runRecordSaysWhoRanWhatAndHowItEnded(Fixture kit) {
    Owner owner = new Owner("host", ProcessHandle.current().pid(), "node 1=\"ü\"", "trace");
    int tick = 0;
    for (Outcome outcome : List.of(Outcome.SUCCEEDED, Outcome.FAILED, Outcome.LOST)) {
      Instant firing = kit.tick(++tick);
      Instant before = kit.store().ping().orElseGet(Instant::now);
      Contender holder = kit.contender("job").firing(firing).owner(owner).take();
      RunRecord running = kit.lastRun("job");
      assertThat(running)
          .isEqualTo(
              new RunRecord(
                  "default",
                  firing,
                  holder.id,
                  holder.token(),
                  owner,
                  running.startedAt(),
                  null,
                  Outcome.UNFINISHED,
                  1));
      assertThat(running.startedAt()).isBetween(before.minusSeconds(1), before.plus(LONG));
      assertThat(kit.store().inspect("job").isRunning(running)).isTrue();

      holder.finish(outcome);
      RunRecord ended = kit.lastRun("job");
      assertThat(ended)
          .isEqualTo(
              new RunRecord(
                  "default",
                  firing,
                  holder.id,
                  holder.token(),
                  owner,
                  running.startedAt(),
                  ended.finishedAt(),
                  outcome,
                  1));
      assertThat(ended.finishedAt()).isBetween(running.startedAt(), before.plus(LONG));
    }
  }

  @Test
  default void guardRecordsSuccessAndFailure(Fixture kit) {
    JobGuard guard = kit.locker().jobs();
    guard.run("job", Firing.at(kit.tick(1)), lease -> {});
    assertThat(kit.lastRun("job").outcome()).isEqualTo(Outcome.SUCCEEDED);

    IOException failure = new IOException("thrown by the job");
    assertThatThrownBy(
            () ->
                guard.run(
                    "job",
                    Firing.at(kit.tick(2)),
                    lease -> {
                      throw failure;
                    }))
        .isSameAs(failure);
    assertThat(kit.lastRun("job").outcome()).isEqualTo(Outcome.FAILED);
    assertThat(kit.holders("job")).isEmpty();
  }

  @Test
  default void onlyItsHolderEndsARunAndOnlyOnce(Fixture kit) {
    Contender holder = kit.contender("job").firing(kit.tick(1)).take();
    kit.contender("job").firing(kit.tick(1)).succeed();
    kit.contender("job").firing(kit.tick(1)).giveBack();
    assertThat(kit.lastRun("job").outcome()).isEqualTo(Outcome.UNFINISHED);

    holder.finish(Outcome.FAILED);
    RunRecord ended = kit.lastRun("job");
    holder.succeed();
    holder.giveBack();
    assertThat(kit.lastRun("job")).isEqualTo(ended);
  }

  @Test
  default void expiredHolderStillEndsItsRun(Fixture kit) throws Exception {
    kit.assumeExpiry();
    Contender holder = kit.contender("job").firing(kit.tick(1)).lease(BRIEF).take();
    eventually("the holder expires", () -> kit.holders("job").isEmpty());
    assertThat(kit.lastRun("job").outcome()).isEqualTo(Outcome.UNFINISHED);

    assertThat(holder.finish(Outcome.LOST)).isFalse();
    assertThat(kit.lastRun("job").outcome()).isEqualTo(Outcome.LOST);
  }

  @Test
  default void givingBackRestoresTheClaimBefore(Fixture kit) {
    kit.contender("job").firing(kit.tick(1)).take().succeed();
    RunRecord before = kit.lastRun("job");
    kit.locker().jobs().begin("job", Firing.at(kit.tick(2)), JobOptions.defaults()).giveBack();

    assertThat(kit.lastRun("job")).isEqualTo(before);
    kit.contender("job").firing(kit.tick(1)).expect(AlreadyClaimed.class);
    kit.contender("job").firing(kit.tick(2)).take();
  }

  @Test
  default void givingBackDoesNotMakeAFinishedRunLookCrashed(Fixture kit) {
    Contender first = kit.contender("job").shared().firing(kit.tick(1)).take();
    Contender second = kit.contender("job").shared().firing(kit.tick(2)).take();
    first.succeed();
    second.giveBack();

    kit.contender("job").shared().firing(kit.tick(1)).maxAttempts(2).expect(AlreadyClaimed.class);
  }

  @Test
  default void givingBackOverlappingClaimsNeverFreesAFiringThatRan(Fixture kit) {
    for (String job : List.of("newest first", "oldest first")) {
      kit.contender(job).shared().firing(kit.tick(1)).take().succeed();
      Contender second = kit.contender(job).shared().firing(kit.tick(2)).take();
      Contender third = kit.contender(job).shared().firing(kit.tick(3)).take();
      if (job.equals("oldest first")) {
        second.giveBack();
      }
      third.giveBack();
      // Twice, as after a lost reply.
      second.giveBack();
      second.giveBack();

      assertThat(kit.holders(job)).isEmpty();
      assertThat(kit.contender(job).shared().firing(kit.tick(1)).ask())
          .as(job)
          .isEqualTo(new AlreadyClaimed(kit.tick(2)));
      kit.contender(job).shared().firing(kit.tick(3)).take();
    }
  }

  @Test
  default void evictedRunThatIsRestoredDoesNotLookCrashed(Fixture kit) {
    assumeFalse(kit.has(LockStoreContract.Trait.MAY_REFUSE_EVICTION), "eviction may be refused");
    kit.contender("job").shared().firing(kit.tick(1)).take();
    Contender second = kit.contender("job").shared().firing(kit.tick(2)).take();
    second.release();
    kit.store().evict("job");
    second.giveBack();

    assertThat(kit.lastRun("job").outcome()).isEqualTo(Outcome.LOST);
  }

  @Test
  default void restoredRunStillEnds(Fixture kit) {
    Contender first = kit.contender("job").shared().firing(kit.tick(1)).take();
    kit.contender("job").shared().firing(kit.tick(2)).take().giveBack();
    first.succeed();

    assertThat(kit.lastRun("job"))
        .extracting(RunRecord::holderId, RunRecord::outcome)
        .containsExactly(first.id, Outcome.SUCCEEDED);
  }

  @Test
  default void crashedFiringIsRepeatedOnlyOnRequestAndUpToTheLimit(Fixture kit) {
    long token = 0;
    for (int attempt = 1; attempt <= 3; attempt++) {
      Contender holder = kit.contender("job").firing(kit.tick(1)).maxAttempts(3).take();
      assertThat(holder.grant().attempt()).isEqualTo(attempt);
      assertThat(kit.lastRun("job").attempt()).isEqualTo(attempt);
      assertThat(holder.token()).isGreaterThan(token);
      token = holder.token();
      holder.release();
      kit.contender("job").firing(kit.tick(1)).expect(AlreadyClaimed.class);
    }
    kit.contender("job").firing(kit.tick(1)).maxAttempts(3).expect(AlreadyClaimed.class);
    assertThat(kit.contender("job").firing(kit.tick(2)).maxAttempts(3).take().grant().attempt())
        .isEqualTo(1);
  }

  @Test
  default void runningEndedOrSupersededFiringIsNotRepeated(Fixture kit) {
    int tick = 0;
    for (Outcome outcome : List.of(Outcome.SUCCEEDED, Outcome.FAILED, Outcome.LOST)) {
      Contender holder =
          kit.contender("job").shared().firing(kit.tick(++tick)).maxAttempts(3).take();
      kit.contender("job")
          .shared()
          .firing(kit.tick(tick))
          .maxAttempts(3)
          .expect(AlreadyClaimed.class);
      holder.finish(outcome);
      kit.contender("job")
          .shared()
          .firing(kit.tick(tick))
          .maxAttempts(3)
          .expect(AlreadyClaimed.class);
    }
    kit.contender("job").firing(kit.tick(8)).maxAttempts(3).take().release();
    kit.contender("job").firing(kit.tick(9)).maxAttempts(3).take().release();
    kit.contender("job").firing(kit.tick(8)).maxAttempts(3).expect(AlreadyClaimed.class);
  }

  @TimedTest
  default void oneOfTwoReplicasThatStandByRepeatsAnAbandonedFiring(Fixture kit) throws Exception {
    Contender crashing = kit.contender("job").firing(kit.tick(1)).maxAttempts(3).take();
    Queue<Integer> attempts = new ConcurrentLinkedQueue<>();
    for (Locker replica : List.of(kit.locker(), kit.locker())) {
      JobResult result =
          replica
              .jobs()
              .run(
                  "job",
                  Firing.at(kit.tick(1)),
                  JobOptions.defaults().withMaxAttempts(3),
                  lease -> attempts.add(lease.attempt()));
      assertThat(result.skipReason()).contains(SkipReason.ALREADY_RUN);
    }
    crashing.release();

    eventually("the rerun succeeds", () -> kit.lastRun("job").outcome() == Outcome.SUCCEEDED);
    assertThat(attempts).containsExactly(2);
  }
}
