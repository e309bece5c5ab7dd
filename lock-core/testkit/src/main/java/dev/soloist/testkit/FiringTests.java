package dev.soloist.testkit;

import static dev.soloist.testkit.Timing.BRIEF;
import static dev.soloist.testkit.Timing.LONG;
import static dev.soloist.testkit.Timing.PATIENCE;
import static dev.soloist.testkit.Timing.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.soloist.Firing;
import dev.soloist.JobGuard;
import dev.soloist.JobOptions;
import dev.soloist.JobResult;
import dev.soloist.JobTask;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.SkipReason;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.AcquireResult.AlreadyClaimed;
import dev.soloist.spi.AcquireResult.Busy;
import dev.soloist.spi.AcquireResult.Granted;
import dev.soloist.spi.AcquireResult.NotDue;
import dev.soloist.spi.AcquireResult.TooFarAhead;
import dev.soloist.spi.LockStore;
import dev.soloist.testkit.Timing.Stopwatch;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which firings may be claimed. */
interface FiringTests {

  @Test
  default void claimedFiringAndOlderOnesAreRefused(Fixture kit) {
    Contender winner = kit.contender("job").firing(kit.tick(5)).take();
    AlreadyClaimed claimed = new AlreadyClaimed(kit.tick(5));
    assertThat(kit.contender("job").firing(kit.tick(5)).ask())
        .as("while it runs")
        .isEqualTo(claimed);
    winner.succeed();

    assertThat(kit.contender("job").firing(kit.tick(5)).ask()).isEqualTo(claimed);
    assertThat(kit.contender("job").firing(kit.tick(5).minusMillis(1)).ask()).isEqualTo(claimed);
    assertThat(kit.contender("job").firing(Instant.EPOCH).ask()).isEqualTo(claimed);
    assertThat(kit.holders("job")).as("holders after refused claims").isEmpty();
    kit.contender("job").firing(kit.tick(5).plusMillis(1)).take();
  }

  @Test
  default void claimOutlivesItsClientAndASweep(Fixture kit) {
    LockStore store = kit.openStore();
    Instant longAgo = kit.tick(0).minus(Duration.ofDays(1_000));
    new Contender(store, "job").firing(longAgo).take().succeed();
    store.close();
    kit.store().sweep();

    kit.contender("job").firing(longAgo).expect(AlreadyClaimed.class);
  }

  @Test
  default void busyFiringStaysUnclaimed(Fixture kit) {
    Contender earlier = kit.contender("job").firing(kit.tick(1)).take();
    kit.contender("job").firing(kit.tick(2)).expect(Busy.class);
    assertThat(kit.lastRun("job").firing()).isEqualTo(kit.tick(1));

    earlier.succeed();
    kit.contender("job").firing(kit.tick(2)).take();
  }

  @Test
  default void repeatedClaimByItsHolderIsTheSameRun(Fixture kit) {
    Contender holder = kit.contender("job").firing(kit.tick(1)).maxAttempts(3).take();
    long token = holder.token();
    assertThat(holder.take().grant())
        .extracting(Granted::token, Granted::attempt)
        .containsExactly(token, 1);

    holder.giveBack();
    assertThat(kit.store().inspect("job").runs()).isEmpty();
  }

  @Test
  default void claimWhoseGrantExpiredUnheardIsStillItsHolders(Fixture kit) throws Exception {
    kit.assumeExpiry();
    Contender holder = kit.contender("job").firing(kit.tick(1)).lease(BRIEF).take();
    eventually("the holder expires", () -> kit.holders("job").isEmpty());

    kit.contender("job").firing(kit.tick(1)).expect(AlreadyClaimed.class);
    assertThat(holder.lease(LONG).take().grant().attempt()).isEqualTo(1);
    assertThat(kit.lastRun("job").token()).isEqualTo(holder.token());
  }

  @Test
  default void schedulesHaveTheirOwnClaimsAndShareTheLock(Fixture kit) {
    Contender hourly = kit.contender("job").firing(kit.tick(9)).schedule("0 0 * * * *").take();
    kit.contender("job").firing(kit.tick(1)).schedule("daily").expect(Busy.class);
    hourly.succeed();

    kit.contender("job").firing(kit.tick(1)).schedule("daily").take().succeed();
    assertThat(kit.store().inspect("job").runs())
        .extracting(RunRecord::schedule, RunRecord::firing)
        .containsExactly(tuple("0 0 * * * *", kit.tick(9)), tuple("daily", kit.tick(1)));
  }

  @Test
  default void overlappingRunsStillClaimEachFiringOnce(Fixture kit) {
    Contender first = kit.contender("job").shared().firing(kit.tick(1)).take();
    kit.contender("job").shared().firing(kit.tick(1)).expect(AlreadyClaimed.class);
    Contender second = kit.contender("job").shared().firing(kit.tick(2)).take();

    first.succeed();
    assertThat(kit.lastRun("job"))
        .extracting(RunRecord::holderId, RunRecord::outcome)
        .containsExactly(second.id, Outcome.UNFINISHED);
  }

  @Test
  default void wrongClockCannotSilenceAJobUnnoticed(Fixture kit) {
    Optional<Instant> storeTime = kit.store().ping();
    Instant now = storeTime.orElseGet(Instant::now).truncatedTo(ChronoUnit.MILLIS);
    Contender fast = kit.contender("job").firing(now.plus(Duration.ofHours(1)));
    AcquireResult answer = fast.ask();
    JobGuard guard = kit.locker().jobs();
    if (storeTime.isPresent() || !(answer instanceof Granted)) {
      assertThat(answer)
          .isInstanceOfSatisfying(
              TooFarAhead.class,
              ahead ->
                  assertThat(ahead.storeTime()).isBetween(now.minusSeconds(1), now.plus(LONG)));
      assertThat(kit.holders("job")).isEmpty();
      assertThat(guard.run("job", Firing.at(now.plus(Duration.ofMinutes(4))), lease -> {}).ran())
          .isTrue();
    } else {
      fast.succeed();
      assertThat(guard.run("job", Firing.at(now), lease -> {}).skipReason())
          .contains(SkipReason.CLOCK_SKEW);
    }
  }

  @TimedTest
  default void fixedDelayCountsFromTheLastFinishOnAnyReplica(Fixture kit) throws Exception {
    Contender first = kit.contender("job").afterDelay(LONG).take();
    Thread.sleep(BRIEF.toMillis());
    Stopwatch sinceFinish = new Stopwatch();
    first.succeed();
    Duration remaining = kit.contender("job").afterDelay(LONG).expect(NotDue.class).remaining();
    assertThat(remaining).isLessThanOrEqualTo(LONG.plusMillis(10));
    sinceFinish.assertPassed(LONG.minus(remaining), "so much of the delay had passed");

    kit.contender("job").afterDelay(BRIEF).takeWhenFree();
    sinceFinish.assertPassed(BRIEF, "the next run");
  }

  @Test
  default void fixedDelayHoldsAfterACrash(Fixture kit) {
    kit.contender("job").afterDelay(LONG).take().release();
    JobResult result = kit.locker().jobs().run("job", Firing.fixedDelay(LONG), lease -> {});
    assertThat(result.skipReason()).contains(SkipReason.NOT_DUE);
  }

  @Test
  default void manualRunTakesTheLockAndClaimsNoFiring(Fixture kit) {
    JobGuard guard = kit.locker().jobs();
    JobTask<RuntimeException> excluding =
        lease -> {
          kit.contender("job").firing(kit.tick(1)).expect(Busy.class);
          assertThat(guard.run("job", Firing.manual(), inner -> {}).skipReason())
              .contains(SkipReason.BUSY);
        };
    assertThat(guard.run("job", Firing.manual(), excluding).ran()).isTrue();
    assertThat(guard.run("job", Firing.manual(), excluding).ran()).isTrue();
    kit.contender("job").firing(kit.tick(1)).take();
  }

  @Test
  default void firingThatWaitsRunsOnceAfterTheEarlierRun(Fixture kit) throws Exception {
    Contender earlier = kit.contender("job").firing(kit.tick(1)).take();
    List<Background<JobResult>> replicas =
        Stream.of(kit.locker(), kit.locker())
            .map(
                locker ->
                    new Background<>(
                        () ->
                            locker
                                .jobs()
                                .run(
                                    "job",
                                    Firing.at(kit.tick(2)),
                                    JobOptions.defaults().withWait(PATIENCE),
                                    lease -> {})))
            .toList();
    Thread.sleep(BRIEF.toMillis());
    assertThat(replicas).noneMatch(Background::isDone);

    earlier.succeed();
    assertThat(List.of(replicas.get(0).result(), replicas.get(1).result()))
        .extracting(JobResult::skipReason)
        .containsExactlyInAnyOrder(Optional.empty(), Optional.of(SkipReason.ALREADY_RUN));
    kit.contender("job").firing(kit.tick(3)).take();
  }
}
