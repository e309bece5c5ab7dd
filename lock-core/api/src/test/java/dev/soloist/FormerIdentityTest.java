package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A rolling deploy: the replica there still uses the name or schedule id that the one here had. */
class FormerIdentityTest extends TwoReplicas {
  private static final JobOptions AS_BEFORE = JobOptions.defaults();
  private static final JobOptions RENAMED = AS_BEFORE.with("former-name", " old ");

  private static Firing tick(int n) {
    return Firing.at(MIDNIGHT.plusSeconds(n));
  }

  private static Firing tickOf(String schedule, int n) {
    return tick(n).withSchedule(schedule).withFormerSchedule("default");
  }

  private boolean ranHere(String name, Firing firing, JobOptions options) {
    return here.jobs().run(name, firing, options, lease -> {}).ran();
  }

  private boolean ranThere(String name, Firing firing) {
    return there.jobs().run(name, firing, lease -> {}).ran();
  }

  @ParameterizedTest
  @CsvSource({"true,false", "false,true", "true,true"})
  void whicheverReplicaComesFirstRunsTheFiringAlone(boolean renamed, boolean scheduleAdded) {
    String name = renamed ? "new" : "old";
    for (int n = 0; n < 6; n++) {
      Firing firing = scheduleAdded ? tickOf("cron", n) : tick(n);
      if (n % 2 == 0) {
        assertThat(List.of(ranHere(name, firing, RENAMED), ranThere("old", tick(n))))
            .containsExactly(true, false);
      } else {
        assertThat(List.of(ranThere("old", tick(n)), ranHere(name, firing, RENAMED)))
            .containsExactly(true, false);
      }
    }
    assertThat(here.admin().locks()).isEmpty();
  }

  @Test
  void runsUnderTheTwoNamesNeverOverlap() {
    JobRun renamed = here.jobs().begin("new", tick(0), RENAMED);
    clock.advance(seconds(100));
    assertThat(ranThere("old", tick(1))).isFalse();
    renamed.finish(null);

    JobRun old = there.jobs().begin("old", tick(2), AS_BEFORE);
    assertThat(here.jobs().run("new", tick(3), RENAMED, lease -> {}).toString())
        .contains("former name 'old'", "held by there");
    old.finish(null);
    assertThat(ranHere("new", tick(3), RENAMED)).isTrue();
  }

  @Test
  void losingTheFormerNameLosesTheRun() {
    JobRun run = here.jobs().begin("new", tick(0), RENAMED);
    there.admin().forceRelease("old");
    clock.advance(seconds(10));
    assertThat(run.lease().isLost()).isTrue();
  }

  @Test
  void jobsThatShareAFormerNameEachRunAlsoAtOnce() {
    JobRun east = here.jobs().begin("east", tick(0), RENAMED);
    JobRun west = there.jobs().begin("west", tick(0), RENAMED);
    assertThat(east.finish(null).ran()).isTrue();
    assertThat(ranThere("old", tick(1))).as("while the second still runs").isFalse();
    assertThat(west.finish(null).ran()).isTrue();
    assertThat(here.admin().jobs().map(LockStatus::name)).containsOnly("east", "west");
  }

  @Test
  void aPauseOfTheFormerNameStillCounts() {
    there.admin().pause("old");
    assertThat(here.jobs().run("new", tick(0), RENAMED, lease -> {}).toString())
        .contains("paused under its former name 'old'");
    assertThat(store.inspect("new").runs()).isEmpty();
  }

  @Test
  void aFixedDelayHoldsAcrossTheTwoNames() {
    Firing delay = Firing.fixedDelay(seconds(60));
    assertThat(ranThere("old", delay)).isTrue();
    assertThat(here.jobs().run("new", delay, RENAMED, lease -> {}).dueIn()).contains(seconds(60));
    clock.advance(seconds(60));
    assertThat(List.of(ranHere("new", delay, RENAMED), ranThere("old", delay)))
        .containsExactly(true, false);
  }

  @Test
  void aCrashUnderTheFormerNameIsRepeatedUnderTheNewOne() {
    AtomicInteger reruns = new AtomicInteger();
    JobRun crashed = there.jobs().begin("old", tick(0), AS_BEFORE);
    JobOptions twice = RENAMED.withMaxAttempts(2);
    here.jobs().begin("new", tick(0), twice, reruns::incrementAndGet);
    clock.advance(seconds(5));
    assertThat(reruns).hasValue(0);
    crashed.execute(lease -> crashed.cutOff());
    clock.advance(seconds(1));
    assertThat(reruns).hasValue(1);
    assertThat(here.jobs().begin("new", tick(0), twice, () -> {}).lease().attempt()).isEqualTo(2);
  }

  @Test
  void siblingSchedulesEachRunInAnyOrderAndShowNoOtherRun() {
    assertThat(ranHere("job", tickOf("a", 5), AS_BEFORE)).isTrue();
    assertThat(ranHere("job", tickOf("b", 5), AS_BEFORE)).isTrue();
    assertThat(ranHere("job", tickOf("c", 4), AS_BEFORE)).isTrue();
    assertThat(ranThere("job", tickOf("a", 5))).isFalse();
    assertThat(here.admin().inspect("job").runs())
        .extracting(RunRecord::schedule)
        .containsExactly("a", "b", "c");
  }

  @Test
  void aSiblingsLaterClaimDoesNotHideARunUnderTheFormerId() {
    assertThat(ranThere("job", tick(1))).isTrue();
    assertThat(ranHere("job", tickOf("a", 1), AS_BEFORE)).isFalse();
    assertThat(ranHere("job", tickOf("b", 2), AS_BEFORE)).isTrue();
    try (Locker late = builder(store).build()) {
      assertThat(late.jobs().run("job", tickOf("a", 1), lease -> {}).ran()).isFalse();
    }
  }

  @Test
  void aSiblingThatComesFirstDoesNotHideARunUnderTheFormerIdentity() {
    assertThat(ranThere("job", tick(1))).isTrue();
    assertThat(ranHere("job", tickOf("b", 2), AS_BEFORE)).isTrue();
    assertThat(ranHere("job", tickOf("b", 3), AS_BEFORE)).isTrue();
    assertThat(ranHere("job", tickOf("a", 1), AS_BEFORE)).isFalse();

    assertThat(ranThere("old", tick(1))).isTrue();
    assertThat(ranHere("east", tick(2), RENAMED)).isTrue();
    assertThat(ranHere("west", tick(1), RENAMED)).isFalse();
    assertThat(store.inspect("old").runs().get(0).holderId()).matches("[a-z0-9-]{1,40}");
    assertThat(here.admin().inspect("old").runs()).isEmpty();
  }

  @Test
  void aFiringAfterTheLastRealRunIsNotKeptOutByASibling() {
    assertThat(ranThere("job", tick(1))).isTrue();
    assertThat(ranHere("job", tickOf("a", 1), AS_BEFORE)).isFalse();
    assertThat(ranHere("job", tickOf("b", 3), AS_BEFORE)).isTrue();
    assertThat(ranHere("job", tickOf("a", 2), AS_BEFORE)).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"old,1", "old,2", "new,1", "new,2"})
  void aClaimThatIsGivenBackIsFreeUnderTheFormerId(String name, int attempts) {
    here.jobs().begin(name, tickOf("a", 0), RENAMED.withMaxAttempts(attempts), () -> {}).giveBack();
    assertThat(ranThere("old", tick(0))).isTrue();
  }

  /** Acts between the claim under the former schedule id and the firing's own. */
  private void beforeOwnClaim(Runnable action) {
    link.on(
        "acquire",
        call -> {
          if (link.calls("acquire") == 2) {
            action.run();
          }
          return call.get();
        });
  }

  @Test
  void aClaimThatFailsIsFreeUnderTheFormerId() {
    beforeOwnClaim(
        () -> {
          throw LockStoreException.refused("connection refused", null);
        });
    assertThatThrownBy(() -> ranHere("job", tickOf("a", 0), AS_BEFORE))
        .isInstanceOf(LockStoreException.class);
    assertThat(ranThere("job", tick(0))).isTrue();
  }

  @Test
  void aClaimThatAnotherReplicaWinsStaysTakenUnderTheFormerId() {
    beforeOwnClaim(() -> assertThat(ranThere("job", tickOf("a", 0))).isTrue());
    assertThat(ranHere("job", tickOf("a", 0), AS_BEFORE)).isFalse();
    assertThat(ranThere("job", tick(0))).isFalse();
  }

  @Test
  void aFiringThatRanUnderTheFormerIdBetweenTheTwoClaimsIsSkipped() {
    JobOptions twice = AS_BEFORE.withMaxAttempts(2);
    beforeOwnClaim(
        () -> assertThat(there.jobs().run("job", tick(0), twice, lease -> {}).ran()).isTrue());
    assertThat(ranHere("job", tickOf("a", 0), twice)).isFalse();
  }

  @Test
  void anOpenClaimUnderTheFormerIdIsNeitherBusyNorACrash() {
    AtomicInteger reruns = new AtomicInteger();
    JobOptions twice = AS_BEFORE.withMaxAttempts(2);
    JobRun run = here.jobs().begin("job", tickOf("a", 0), twice, () -> {});
    there.jobs().begin("job", tick(0), twice, reruns::incrementAndGet);
    assertThat(there.jobs().run("job", tickOf("a", 0), twice, lease -> {}).skipReason())
        .contains(SkipReason.ALREADY_RUN);
    clock.advance(seconds(2));
    run.finish(null);
    clock.advance(seconds(2));
    assertThat(reruns).hasValue(0);
  }

  @Test
  void aRepeatWaitsForTheCrashedStandInSoThatNoThirdRunFollows() {
    AtomicInteger reruns = new AtomicInteger();
    JobOptions twice = RENAMED.withMaxAttempts(2);
    JobRun crashed = here.jobs().begin("new", tick(0), twice, () -> {});
    link.on(
        "release",
        call -> {
          if (link.calls("release") != 2) {
            throw LockStoreException.refused("connection refused", null);
          }
          return call.get();
        });
    crashed.execute(lease -> crashed.cutOff());
    assertThat(List.of(isFree("new"), isFree("old"))).containsExactly(true, false);

    assertThat(there.jobs().begin("new", tick(0), twice, reruns::incrementAndGet).skipped())
        .isPresent();
    clock.advance(seconds(5));
    assertThat(reruns).hasValue(0);
    clock.advance(seconds(30));
    assertThat(reruns).hasValue(1);
    assertThat(there.jobs().run("new", tick(0), twice, lease -> {}).ran()).isTrue();
    assertThat(there.jobs().run("old", tick(0), twice, lease -> {}).ran()).isFalse();
  }

  @Test
  void newLimitsReachTheFormerName() {
    JobRun bounded = here.jobs().begin("new", tick(0), RENAMED.with("maxHold", "60s"));
    bounded.lease().restartHoldLimits(Duration.ZERO, seconds(600));
    clock.advance(seconds(70));
    assertThat(bounded.lease().isHeld()).isTrue();

    bounded.lease().extend(seconds(300));
    link.refuse("renew");
    clock.advance(seconds(200));
    assertThat(bounded.lease().isHeld()).isTrue();
    assertThat(isFree("old")).isFalse();
  }
}
