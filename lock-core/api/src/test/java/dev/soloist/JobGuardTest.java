package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JobGuardTest extends TwoReplicas {
  private static final JobOptions JOB = JobOptions.defaults();
  private static final JobOptions RERUN = JOB.withMaxAttempts(2);
  private static final Firing FIRST = Firing.at(MIDNIGHT);
  private static final Firing SECOND = Firing.at(MIDNIGHT.plusSeconds(1));

  private final AtomicInteger reruns = new AtomicInteger();

  private static JobResult run(Locker locker, Firing firing) {
    return JobGuard.of(locker).run("job", firing, lease -> {});
  }

  private RunRecord lastRun() {
    return store.inspect("job").lastRun().orElseThrow();
  }

  /** As far as the store can tell, the first replica dies. */
  private void crashHere() {
    link.refuse("renew", "release");
  }

  @Test
  void jitteredReplicasRunEachTickOfARateExactlyOnce() {
    Random random = new Random(7);
    List<Instant> ran = new ArrayList<>();
    for (int tick = 0; tick < 100; tick++) {
      for (Locker replica : List.of(here, there, here)) {
        Firing firing =
            Firing.fixedRate(seconds(1), clock.instant().plusMillis(random.nextInt(1000)));
        replica.jobs().run("job", firing, lease -> ran.add(lease.firing().orElseThrow()));
      }
      clock.advance(seconds(1));
    }
    assertThat(ran).isEqualTo(IntStream.range(0, 100).mapToObj(MIDNIGHT::plusSeconds).toList());
  }

  @Test
  void aFiringStaysClaimedForYears() {
    run(here, SECOND);
    clock.advance(Duration.ofDays(790));
    store.sweep();
    assertThat(run(there, SECOND).skipReason()).contains(SkipReason.ALREADY_RUN);
    assertThat(run(there, FIRST).skipReason()).contains(SkipReason.ALREADY_RUN);
    clock.advance(Duration.ofDays(20));
    store.sweep();
    assertThat(there.admin().jobs()).isEmpty();
  }

  @Test
  void aFiringThatMeetsAnEarlierRunIsBusyAndStaysUnclaimed() {
    JobRun first = here.jobs().begin("job", FIRST, JOB);
    assertThat(run(there, SECOND).skipReason()).contains(SkipReason.BUSY);
    first.finish(null);
    assertThat(run(there, SECOND).ran()).isTrue();
  }

  @Test
  void allowedOverlapStillRunsEachFiringOnce() {
    JobOptions overlap = JOB.with("overlap", " Allow ");
    here.jobs().begin("job", FIRST, overlap);
    assertThat(there.jobs().begin("job", FIRST, overlap).skipped()).isPresent();
    assertThat(there.jobs().begin("job", SECOND, overlap).skipped()).isEmpty();
  }

  @Test
  void aFixedDelayCountsFromTheLastFinishOnAnyReplica() {
    Firing delay = Firing.fixedDelay(seconds(60));
    here.jobs().run("job", delay, lease -> clock.advance(seconds(20)));
    clock.advance(seconds(45));
    assertThat(run(there, delay).dueIn()).contains(seconds(15));
    clock.advance(seconds(15));
    assertThat(run(there, delay).ran()).isTrue();
  }

  @Test
  void aFiringFromAWrongClockCannotSilenceTheJob() {
    assertThat(run(here, Firing.at(MIDNIGHT.plusSeconds(301))).skipReason())
        .contains(SkipReason.CLOCK_SKEW);
    assertThat(run(there, FIRST).ran()).isTrue();
  }

  @Test
  void aClaimInTheFutureIsReportedAsSkewUntilItIsReset() {
    here.jobs()
        .run(
            "job",
            Firing.at(MIDNIGHT.plusSeconds(3600)),
            JOB.withMaxClockSkew(Duration.ofDays(1)),
            lease -> {});
    assertThat(run(there, FIRST).skipReason()).contains(SkipReason.CLOCK_SKEW);
    there.admin().reset("job");
    assertThat(run(there, FIRST).ran()).isTrue();
  }

  @Test
  void manualRunsClaimNothingButRespectAPause() {
    assertThat(run(here, Firing.manual()).ran()).isTrue();
    assertThat(run(here, Firing.manual()).ran()).isTrue();
    there.admin().pause("job");
    assertThat(run(here, Firing.manual()).skipReason()).contains(SkipReason.PAUSED);
    there.admin().resume("job");
    assertThat(run(here, FIRST).ran()).isTrue();
  }

  @Test
  void aFailureIsRecordedAndRethrown() {
    IOException failure = new IOException("boom");
    assertThatThrownBy(
            () ->
                here.jobs()
                    .run(
                        "job",
                        FIRST,
                        lease -> {
                          throw failure;
                        }))
        .isSameAs(failure);
    assertThat(lastRun().outcome()).isEqualTo(Outcome.FAILED);
  }

  @Test
  void aLossInterruptsTheJobAndTheFlagDoesNotLeak() {
    JobResult result =
        here.jobs()
            .run(
                "job",
                FIRST,
                JOB.withMaxHold(seconds(5)),
                lease -> {
                  clock.advance(seconds(5));
                  assertThat(Thread.currentThread().isInterrupted()).isTrue();
                });
    assertThat(Thread.interrupted()).isFalse();
    assertThat(result.outcome()).contains(Outcome.LOST);
    assertThat(lastRun().outcome()).isEqualTo(Outcome.LOST);
  }

  @Test
  void aJobWhoseLeaseEndedBeforeItStartedDoesNotRun() {
    JobRun run = here.jobs().begin("job", FIRST, JOB);
    clock.jump(seconds(31));
    assertThatThrownBy(() -> run.execute(lease -> reruns.incrementAndGet()))
        .isInstanceOf(LockLostException.class);
    assertThat(reruns).hasValue(0);
  }

  @Test
  void aClaimThatIsGivenBackRestoresTheOneBefore() {
    run(here, FIRST);
    here.jobs().begin("job", SECOND, JOB.withMinHold(seconds(60))).giveBack();
    assertThat(run(there, FIRST).ran()).isFalse();
    assertThat(run(there, SECOND).ran()).isTrue();
  }

  @Test
  void byDefaultACrashedFiringIsNotRepeated() {
    here.jobs().begin("job", FIRST, JOB);
    crashHere();
    clock.advance(seconds(31));
    assertThat(run(there, FIRST).skipReason()).contains(SkipReason.ALREADY_RUN);
    assertThat(lastRun().outcome()).isEqualTo(Outcome.UNFINISHED);
  }

  @Test
  void aReplicaThatStandsByRepeatsACrashedFiringWithinOneLeaseAndASecond() {
    long token = here.jobs().begin("job", FIRST, RERUN, () -> {}).lease().token();
    CompletableFuture<Lease> repeated = new CompletableFuture<>();
    assertThat(there.jobs().run("job", FIRST, RERUN, repeated::complete).ran()).isFalse();
    clock.advance(seconds(300));
    assertThat(repeated).isNotDone();
    crashHere();
    clock.advance(seconds(31));
    assertThat(repeated.join().attempt()).isEqualTo(2);
    assertThat(repeated.join().token()).isGreaterThan(token);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRunThatEndedIsNotRepeated(boolean failed) {
    JobRun first = here.jobs().begin("job", FIRST, RERUN, () -> {});
    there.jobs().begin("job", FIRST, RERUN, reruns::incrementAndGet);
    first.finish(failed ? new IOException() : null);
    clock.advance(seconds(60));
    assertThat(reruns).hasValue(0);
    assertThat(there.jobs().begin("job", FIRST, RERUN, () -> {}).skipped()).isPresent();
  }

  @Test
  void attemptsAreBounded() {
    crashHere();
    for (int attempt = 1; attempt <= 2; attempt++) {
      assertThat(here.jobs().begin("job", FIRST, RERUN, () -> {}).lease().attempt())
          .isEqualTo(attempt);
      clock.advance(seconds(31));
    }
    assertThat(there.jobs().begin("job", FIRST, RERUN, reruns::incrementAndGet).skipped())
        .isPresent();
    clock.advance(seconds(31));
    assertThat(reruns).hasValue(0);
  }

  @Test
  void aNewerFiringSupersedesAnUnfinishedOne() {
    JobOptions overlapping = RERUN.withOverlap(Overlap.ALLOW);
    here.jobs().begin("job", FIRST, overlapping, () -> {});
    there.jobs().begin("job", FIRST, overlapping, reruns::incrementAndGet);
    there.jobs().run("job", SECOND, overlapping, lease -> {});
    crashHere();
    clock.advance(seconds(60));
    assertThat(reruns).hasValue(0);
  }

  @Test
  void contradictoryOptionsAreRefusedBeforeTheStoreIsAsked() {
    assertThatThrownBy(() -> here.jobs().validate("job", JOB.withOverlap(Overlap.WAIT)))
        .hasMessageContaining("set wait");
    assertThatThrownBy(
            () -> here.jobs().validate("job", JOB.with("min-hold", "1h").with("MAX_HOLD", "1m")))
        .hasMessageContaining("longer than maxHold");
    assertThatThrownBy(() -> here.jobs().begin("job", FIRST, RERUN))
        .hasMessageContaining("callback");
    assertThat(link.calls("acquire")).isZero();
  }

  @Test
  void aClaimCannotBeGivenBackOnceTheJobRuns() {
    JobRun run = here.jobs().begin("job", FIRST, JOB);
    run.execute(
        lease -> {
          CompletableFuture.runAsync(run::giveBack).join();
          assertThat(run(there, FIRST).ran()).isFalse();
        });
    assertThat(lastRun().outcome()).isEqualTo(Outcome.SUCCEEDED);
  }

  @Test
  void aRerunThatMeetsAFailingStoreStandsByAgain() {
    ScriptedStore crashed = new ScriptedStore(store);
    crashed.refuse("renew", "release");
    builder(crashed.store()).build().jobs().begin("job", FIRST, RERUN, () -> {});
    Runnable contend =
        new Runnable() {
          @Override
          public void run() {
            here.jobs().begin("job", FIRST, RERUN, this).execute(lease -> reruns.incrementAndGet());
          }
        };
    contend.run();
    link.on(
        "acquire",
        call -> {
          link.heal();
          throw LockStoreException.refused("connection refused", null);
        });
    clock.advance(seconds(32));
    assertThat(reruns).hasValue(1);
  }

  @Test
  void anInterruptFromElsewhereOutlivesALoss() {
    here.jobs()
        .run(
            "job",
            FIRST,
            JOB.withMaxHold(seconds(5)),
            lease -> {
              Thread.currentThread().interrupt();
              clock.advance(seconds(5));
            });
    assertThat(Thread.interrupted()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 7})
  void theFlagOfNestedLossesLastsUntilTheOuterJobEnds(int innerHold) {
    here.jobs()
        .run(
            "outer",
            FIRST,
            JOB.withMaxHold(seconds(5)),
            outer -> {
              JobOptions inner = JOB.withMaxHold(seconds(innerHold));
              here.jobs().run("inner", FIRST, inner, lease -> clock.advance(seconds(10)));
              assertThat(Thread.currentThread().isInterrupted()).isTrue();
            });
    assertThat(Thread.interrupted()).isFalse();
  }
}
