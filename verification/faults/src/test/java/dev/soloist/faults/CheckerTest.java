package dev.soloist.faults;

import static dev.soloist.LockMode.EXCLUSIVE;
import static dev.soloist.LockMode.SHARED;
import static dev.soloist.faults.Fault.SERVER;
import static dev.soloist.faults.Story.END;
import static dev.soloist.faults.Story.LOCK;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.LockMode;
import dev.soloist.SkipReason;
import org.junit.jupiter.api.Test;

/** Each check fails for the smallest history that breaks it, and each allowance has an edge. */
class CheckerTest {
  private static final long FIRING = 10_000;

  @Test
  void passesAFaultlessRun() {
    Verdict verdict = etcd().check();
    assertThat(verdict.violations()).isEmpty();
    assertThat(verdict.figure(FiringChecks.RAN)).isEqualTo(79);
  }

  @Test
  void findsAFiringThatRanTwice() {
    fails(etcd().runs(1, FIRING, 10_100), Promise.ONCE);
  }

  @Test
  void excusesARepeatOnlyIfRedisFailedBetweenTheRuns() {
    counts(repeatWithRestart(Store.REDIS, 10_020), Promise.ONCE);
    fails(repeatWithRestart(Store.REDIS, 9_900), Promise.ONCE);
    fails(repeatWithRestart(Store.POSTGRES, 10_020), Promise.ONCE);
    fails(repeatWithRestart(Store.POSTGRES_ADVISORY, 10_020), Promise.ONCE);
  }

  private static Story repeatWithRestart(Store store, long at) {
    return new Story(store)
        .fault(FaultKind.RESTART, SERVER, at, at + 50, 0)
        .runs(1, FIRING, 10_100);
  }

  @Test
  void findsAFiringThatNobodyAskedFor() {
    fails(missed(), Promise.NONE_MISSED);
  }

  @Test
  void findsARefusalThatNoRivalExplains() {
    fails(missed().hears(0, FIRING, SkipReason.BUSY), Promise.NONE_MISSED);
    fails(missed().hears(0, FIRING, SkipReason.ALREADY_RUN), Promise.NONE_MISSED);
    fails(missed().hears(0, FIRING, Request.FAILED), Promise.NONE_MISSED);
  }

  @Test
  void excusesAFailedCallOnlyIfItTimedOutOnAnOverloadedMachine() {
    assertThat(everyCallFails(1_000, 9).check().violations()).isEmpty();
    fails(everyCallFails(1_000, 7), Promise.NONE_MISSED);
    fails(everyCallFails(900, 9), Promise.NONE_MISSED);
  }

  private static Story everyCallFails(long after, int runnable) {
    Story story = missed();
    for (int replica = 0; replica < Terms.REPLICAS; replica++) {
      story.hears(replica, FIRING, Request.FAILED, FIRING + after).loaded(replica, runnable);
    }
    return story;
  }

  @Test
  void owesNoFiringWhileTheStoreIsDown() {
    Story story = missed().fault(FaultKind.RESTART, SERVER, 9_900, 10_100, 0);
    assertThat(story.check().violations()).isEmpty();
  }

  @Test
  void stillOwesAFiringWhileOneReplicaIsCutOff() {
    fails(missed().fault(FaultKind.CUT, 0, 9_900, 10_100, 0), Promise.NONE_MISSED);
  }

  @Test
  void acceptsAFiringThatWentWithItsClaimant() {
    Story story =
        missed()
            .fault(FaultKind.MUTE, 1, 9_900, 10_100, 0)
            .hears(1, FIRING, Request.FAILED)
            .hears(0, FIRING, SkipReason.ALREADY_RUN);
    assertThat(story.check().violations()).isEmpty();
  }

  @Test
  void acceptsAnAdvisoryClaimWhoseSecondTryCameAfterTheNextFiring() {
    assertThat(lostReply(Store.POSTGRES_ADVISORY, 10_400).check().violations()).isEmpty();
    fails(lostReply(Store.POSTGRES_ADVISORY, 10_200), Promise.NONE_MISSED);
    fails(lostReply(Store.POSTGRES, 10_400), Promise.NONE_MISSED);
  }

  private static Story lostReply(Store store, long answered) {
    return new Story(store, FIRING)
        .fault(FaultKind.FLAKY, 1, 9_900, 10_100, 0)
        .hears(1, FIRING, SkipReason.ALREADY_RUN, answered)
        .hears(0, FIRING, SkipReason.ALREADY_RUN);
  }

  @Test
  void findsTooManyHoldersInEachMode() {
    LockMode two = LockMode.permits(2);
    Story readers = etcd().holds(0, SHARED, 1, 100, 900).holds(1, SHARED, 2, 200, 900);
    Story permits = etcd().holds(0, two, 1, 100, 900).holds(1, two, 2, 200, 900);
    assertThat(readers.check().violations()).isEmpty();
    assertThat(permits.check().violations()).isEmpty();
    fails(readers.holds(2, EXCLUSIVE, 3, 300, 400), Promise.EXCLUSION, Promise.NOTICE);
    fails(permits.holds(2, two, 3, 300, 400), Promise.EXCLUSION, Promise.NOTICE);
    fails(overlap(Store.ETCD), Promise.EXCLUSION, Promise.NOTICE);
  }

  @Test
  void excusesAnOverlapOnlyUnderAFaultThatDropsTheLock() {
    Promise[] both = {Promise.EXCLUSION, Promise.NOTICE};
    Store advisory = Store.POSTGRES_ADVISORY;
    counts(overlap(Store.REDIS).fault(FaultKind.FAILOVER, SERVER, 5_100, 5_200, 0), both);
    counts(overlap(advisory).fault(FaultKind.CUT, 0, 5_100, 5_200, 0), both);
    fails(overlap(Store.REDIS).fault(FaultKind.FAILOVER, SERVER, 4_000, 4_900, 0), both);
    fails(overlap(Store.REDIS).fault(FaultKind.CUT, 0, 5_100, 5_200, 0), both);
    fails(overlap(advisory).fault(FaultKind.CUT, 1, 5_100, 5_200, 0), both);
    fails(overlap(advisory).fault(FaultKind.SILENT, 0, 5_100, 5_200, 0), both);
    fails(overlap(Store.POSTGRES).fault(FaultKind.RESTART, SERVER, 5_100, 5_200, 0), both);
    fails(overlap(Store.ETCD).fault(FaultKind.LEADER_LOSS, SERVER, 5_100, 5_200, 0), both);
  }

  private static Story overlap(Store store) {
    return new Story(store)
        .holds(0, EXCLUSIVE, 1, 5_000, 6_000)
        .holds(1, EXCLUSIVE, 2, 5_500, 5_700);
  }

  @Test
  void findsARunningHolderThatIsToldLateOrNever() {
    fails(succeeded(expired()), Promise.NOTICE);
    fails(succeeded(expired().told(0, 3_010)), Promise.NOTICE);
    Verdict inTime = succeeded(expired().told(0, 2_810)).check();
    assertThat(inTime.violations()).isEmpty();
    assertThat(inTime.figure(HolderChecks.TOLD_FIRST)).isEqualTo(1);
  }

  @Test
  void tellsFrozenAndStarvedHoldersApart() {
    Verdict frozen =
        succeeded(expired().told(0, 4_010).fault(FaultKind.FREEZE, 0, 2_000, 4_000, 0)).check();
    Verdict starved = succeeded(expired().told(0, 4_010).stalls(0, 2_000, 4_000)).check();
    assertThat(frozen.violations()).isEmpty();
    assertThat(frozen.figure(HolderChecks.FROZEN)).isEqualTo(1);
    assertThat(starved.violations()).isEmpty();
    assertThat(starved.figure(HolderChecks.STARVED)).isEqualTo(1);
  }

  @Test
  void findsAHolderThatIsNotToldOnWaking() {
    fails(succeeded(expired().fault(FaultKind.FREEZE, 0, 2_000, 4_000, 0)), Promise.NOTICE);
  }

  private static Story expired() {
    return etcd().holds(0, EXCLUSIVE, 1, 1_000, 1_990, 5_000);
  }

  private static Story succeeded(Story story) {
    return story.holds(1, EXCLUSIVE, 2, 3_000, 3_500);
  }

  @Test
  void findsATokenThatFallsOrRepeatsWhateverTheFault() {
    for (long token : new long[] {6, 7}) {
      fails(
          new Story(Store.REDIS)
              .holds(0, EXCLUSIVE, 7, 100, 200)
              .fault(FaultKind.RESTART, SERVER, 210, 290, 0)
              .holds(1, EXCLUSIVE, token, 300, 400),
          Promise.TOKENS);
    }
  }

  @Test
  void findsALostUpdateButNotInARefusedWrite() {
    fails(etcd().conductor(5, Event.Type.WRITE, LOCK, 2, 1, true), Promise.COUNTER);
    assertThat(etcd().conductor(5, Event.Type.WRITE, LOCK, 0, 1, false).check().violations())
        .isEmpty();
  }

  @Test
  void findsEachKindOfLeak() {
    fails(etcd().without(e -> e.type() == Event.Type.FREE), Promise.NO_LEAK);
    fails(etcd().without(e -> e.type() == Event.Type.CLOSED), Promise.NO_LEAK);
    fails(etcd().line(0, END, Event.Type.IDLE, 1), Promise.NO_LEAK);
    fails(etcd().line(0, END, Event.Type.CLOSED, "soloist-timer"), Promise.NO_LEAK);
    fails(etcd().conductor(END, Event.Type.CONNECTIONS, 0, 4, 1), Promise.NO_LEAK);
    fails(etcd().conductor(END, Event.Type.CONNECTIONS, 0, 12, 0), Promise.NO_LEAK);
  }

  @Test
  void failsARunThatProvesNothing() {
    fails(etcd().without(e -> e.type() == Event.Type.WRITE), Promise.SOUND_RUN);
    fails(etcd().fault(FaultKind.SKEW, 2, 100, 200, 30_000), Promise.SOUND_RUN);
    fails(etcd().line(0, 5, Event.Type.ERROR, "a", "surprise"), Promise.SOUND_RUN);
  }

  @Test
  void findsAStoreThatNeverServesAgain() {
    fails(
        etcd()
            .fault(FaultKind.RESTART, SERVER, 9_900, 10_100, 0)
            .without(e -> e.type() == Event.Type.PROBE && e.time() > 9_900 * Terms.MILLI),
        Promise.SOUND_RUN);
  }

  private static Story etcd() {
    return new Story(Store.ETCD);
  }

  private static Story missed() {
    return new Story(Store.ETCD, FIRING);
  }

  private static void fails(Story story, Promise... promises) {
    Verdict verdict = story.check();
    assertThat(verdict.failed()).as(verdict.report()).containsExactlyInAnyOrder(promises);
  }

  private static void counts(Story story, Promise... promises) {
    Verdict verdict = story.check();
    assertThat(verdict.failed()).as(verdict.report()).isEmpty();
    assertThat(verdict.violations())
        .extracting(Verdict.Violation::promise)
        .containsExactlyInAnyOrder(promises);
  }
}
