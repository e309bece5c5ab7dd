package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the store says of a run is what happened to its body. */
class RunRecordTest extends TwoReplicas {
  private static final Firing TICK = Firing.at(MIDNIGHT);
  private static final JobOptions ONCE = JobOptions.defaults();
  private static final JobOptions TWICE = ONCE.withMaxAttempts(2);

  private final AtomicInteger reruns = new AtomicInteger();

  private Optional<Outcome> recorded() {
    return store.inspect("job").lastRun().map(RunRecord::outcome);
  }

  @Test
  void aJobThatClosesItsLeaseAndThenThrowsHasFailed() {
    JobTask<IOException> task =
        lease -> {
          lease.close();
          assertThat(isFree("job")).isTrue();
          throw new IOException("disk full");
        };
    assertThatThrownBy(() -> here.jobs().run("job", TICK, task)).hasMessage("disk full");
    assertThat(recorded()).contains(Outcome.FAILED);
    awaitEvents(LockEvent.Type.ACQUIRED, LockEvent.Type.RELEASED);
    assertThat(events.get(1).result().flatMap(JobResult::outcome)).contains(Outcome.FAILED);
  }

  @Test
  void aJobThatClosesItsLeaseIsNotTakenForACrash() {
    here.jobs()
        .run(
            "job",
            TICK,
            TWICE,
            lease -> {
              lease.close();
              assertThat(there.jobs().run("job", TICK, TWICE, again -> {}).ran()).isFalse();
            });
    assertThat(recorded()).contains(Outcome.SUCCEEDED);
    assertThat(isFree("job")).isTrue();
  }

  @Test
  void aJobThatNeverStartedIsNotRecordedAsLost() {
    JobRun run = here.jobs().begin("job", TICK, ONCE);
    clock.jump(seconds(60));
    clock.advance(seconds(1));
    assertThatThrownBy(() -> run.execute(lease -> {})).isInstanceOf(LockLostException.class);
    assertThat(recorded()).isEmpty();
    assertThat(there.jobs().run("job", TICK, lease -> {}).ran()).isTrue();
  }

  @Test
  void aJobThatRanWithoutEnteringItsLostLeaseKeepsItsClaim() {
    JobRun run = here.jobs().begin("job", TICK, ONCE);
    clock.jump(seconds(60));
    clock.advance(seconds(1));
    assertThat(there.jobs().run("job", TICK, lease -> {}).ran()).isFalse();
    assertThat(run.finish(null).outcome()).contains(Outcome.LOST);
    assertThat(recorded()).contains(Outcome.LOST);
  }

  @Test
  void aLockInsideAJobHasTheJobsFiring() {
    List<Optional<Instant>> seen = new ArrayList<>();
    here.jobs()
        .run(
            "job",
            TICK,
            job ->
                here.withLock("inner", lock -> seen.add(Lease.current().orElseThrow().firing())));
    assertThat(seen).containsExactly(Optional.of(MIDNIGHT));
    assertThat(here.acquire("outside").firing()).isEmpty();
  }

  @Test
  void aRunThatOutlastsTheDrainIsRepeatedLikeACrash() {
    JobRun run = here.jobs().begin("job", TICK, TWICE, () -> {});
    there.jobs().begin("job", TICK, TWICE, reruns::incrementAndGet);
    try (Lease.Scope scope = run.lease().enter()) {
      CompletableFuture.runAsync(here::close).join();
    }
    run.finish(new InterruptedException());
    assertThat(recorded()).contains(Outcome.UNFINISHED);
    clock.advance(seconds(1));
    assertThat(reruns).hasValue(1);
    assertThat(there.jobs().begin("job", TICK, TWICE, () -> {}).lease().attempt()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRunThatIsInterruptedWhileTheLockerDrainsIsCutOff(boolean interrupted) {
    Locker locker = builder(store).drainTimeout(seconds(120)).build();
    JobRun run = locker.jobs().begin("job", TICK, ONCE);
    CompletableFuture<Void> closed = CompletableFuture.runAsync(locker::close);
    await().until(() -> !locker.jobs().run("other", Firing.manual(), lease -> {}).ran());
    run.finish(new IllegalStateException(interrupted ? new InterruptedException() : null));
    closed.join();
    assertThat(recorded()).contains(interrupted ? Outcome.UNFINISHED : Outcome.FAILED);
  }

  @Test
  void aClaimThatIsUndoneAfterLostRepliesIsRunByAnotherReplica() {
    link.loseReplies("acquire", 2);
    assertThatThrownBy(() -> here.jobs().begin("job", TICK, TWICE, () -> {}))
        .isInstanceOf(LockStoreException.class);
    assertThat(there.jobs().begin("job", TICK, TWICE, reruns::incrementAndGet).skipped())
        .isPresent();
    clock.advance(seconds(2));
    assertThat(reruns).hasValue(1);
    assertThat(there.jobs().run("job", TICK, TWICE, lease -> {}).ran()).isTrue();
  }

  @Test
  void aClaimThatIsUndoneAfterLostRepliesIsRunByTheOnlyReplica() {
    link.loseReplies("acquire", 2);
    assertThatThrownBy(() -> here.jobs().begin("job", TICK, TWICE, reruns::incrementAndGet))
        .isInstanceOf(LockStoreException.class);
    clock.advance(seconds(2));
    assertThat(reruns).hasValue(1);
  }

  @Test
  void aFiringThatWasSkippedAsBusyIsNotRunLater() {
    JobRun earlier = here.jobs().begin("job", TICK, TWICE, () -> {});
    there.jobs().begin("job", Firing.at(MIDNIGHT.plusSeconds(1)), TWICE, reruns::incrementAndGet);
    earlier.finish(null);
    clock.advance(seconds(2));
    assertThat(reruns).hasValue(0);
  }

  @Test
  void aResetDuringARunIsNotTakenForAGiveBack() {
    JobRun run = here.jobs().begin("job", TICK, TWICE, () -> {});
    there.jobs().begin("job", TICK, TWICE, reruns::incrementAndGet);
    clock.advance(seconds(2));
    there.admin().reset("job");
    clock.advance(seconds(2));
    run.execute(lease -> {});
    clock.advance(seconds(2));
    assertThat(reruns).hasValue(0);
  }

  @Test
  void aJobThatOutlastsItsMaximumHoldWithoutEnteringIsNotRepeated() {
    JobOptions bounded = TWICE.with("maxHold", "60s");
    here.jobs().begin("job", TICK, bounded, () -> {});
    there.jobs().begin("job", TICK, bounded, reruns::incrementAndGet);
    clock.advance(seconds(70));
    assertThat(recorded()).contains(Outcome.LOST);
    assertThat(reruns).hasValue(0);
  }
}
