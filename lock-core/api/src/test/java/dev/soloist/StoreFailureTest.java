package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoreFailureTest extends TwoReplicas {

  @Test
  void aFailureIsNeverBusyAndTheLockerRecovers() {
    link.refuse("acquire");
    assertThatThrownBy(() -> here.tryAcquire("a")).isInstanceOf(LockStoreException.class);
    assertThat(link.calls("acquire")).isEqualTo(1);
    awaitEvents(LockEvent.Type.STORE_ERROR);
    link.heal();
    assertThat(here.tryAcquire("a")).isPresent();
  }

  @Test
  void aBugInAStoreIsAStoreFailure() {
    link.on(
        "acquire",
        call -> {
          throw new IllegalStateException("boom");
        });
    assertThatThrownBy(() -> here.tryAcquire("a"))
        .isInstanceOf(LockStoreException.class)
        .hasMessageContaining("boom");
  }

  @Test
  void aLostReplyIsRetriedAndOneReleaseFreesTheLock() {
    link.loseReplies("acquire", 1);
    here.acquire("a", PLAIN.withPermits(3)).close();
    assertThat(isFree("a")).isTrue();
  }

  @Test
  void anAcquireThatStaysInDoubtIsUndoneWithItsClaim() {
    link.loseReplies("acquire", 2);
    assertThatThrownBy(() -> here.jobs().run("job", Firing.at(MIDNIGHT), lease -> {}))
        .isInstanceOf(LockStoreException.class);
    clock.advance(seconds(1));
    assertThat(there.jobs().run("job", Firing.at(MIDNIGHT), lease -> {}).ran()).isTrue();
  }

  @Test
  void aGrantThatArrivesAfterItsLeaseNeverRunsTheWork() {
    link.on(
        "acquire",
        call -> {
          Object reply = call.get();
          clock.jump(seconds(31));
          return reply;
        });
    AtomicBoolean ran = new AtomicBoolean();
    assertThatThrownBy(() -> here.withLock("a", lease -> ran.getAndSet(true)))
        .hasMessageContaining("used up the lease");
    assertThat(ran).isFalse();
  }

  @Test
  void aSlowFirstReplyIsRefreshedAndTheFiringStillRunsOnce() {
    link.on(
        "acquire",
        call -> {
          Object reply = call.get();
          link.heal();
          clock.jump(seconds(31));
          return reply;
        });
    JobResult result =
        here.jobs()
            .run("job", Firing.at(MIDNIGHT), lease -> assertThat(lease.attempt()).isEqualTo(1));
    assertThat(result.outcome()).contains(Outcome.SUCCEEDED);
  }

  @Test
  void aFailedReleaseIsRepeatedAndNotRenewed() {
    Lease lease = here.acquire("a");
    link.refuse("release");
    lease.close();
    clock.advance(seconds(15));
    link.heal();
    clock.advance(seconds(2));
    assertThat(isFree("a")).isTrue();
    assertThat(link.calls("renew")).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aReleaseIsGivenUpOnlyWhereTheHolderExpiresByItself(boolean expires) {
    link.on("expiresHolders", call -> expires);
    link.refuse("release");
    here.acquire("a").close();
    clock.advance(seconds(60));
    int tries = link.calls("release");
    clock.advance(seconds(60));
    assertThat(link.calls("release") == tries).isEqualTo(expires);
  }

  @Test
  void anInterruptedThreadTakesAndReleasesAndKeepsItsFlag() {
    link.on(
        "release",
        call -> {
          assertThat(Thread.currentThread().isInterrupted()).isFalse();
          return call.get();
        });
    Thread.currentThread().interrupt();
    here.acquire("a").close();
    assertThat(Thread.interrupted()).isTrue();
    assertThat(isFree("a")).isTrue();
  }

  @Test
  void anUnreachableStoreFailsTheBuildUnlessTheCheckIsOff() {
    link.refuse("ping");
    assertThatThrownBy(() -> builder(link.store()).build()).isInstanceOf(LockStoreException.class);
    assertThat(link.calls("close")).isEqualTo(1);
    try (Locker lazy = builder(link.store()).checkOnStart(false).build()) {
      assertThat(lazy.admin().diagnose())
          .extracting(Finding::severity)
          .containsExactly(Finding.Severity.ERROR);
    }
  }

  @Test
  void runningOutOfMemoryInACallLeavesNoLockBehind() {
    link.on("expiresHolders", call -> false);
    link.on(
        "acquire",
        call -> {
          assertThat(call.get()).isNotNull();
          throw new OutOfMemoryError();
        });

    Throwable failure = catchThrowable(() -> here.tryAcquire("a"));
    clock.advance(seconds(1));

    assertThat(isFree("a")).isTrue();
    assertThat(failure)
        .isInstanceOf(LockStoreException.class)
        .hasCauseInstanceOf(OutOfMemoryError.class);
  }

  @Test
  void releasesThatCannotBeSentDoNotPileUpWithoutBound() {
    link.on(
        "acquire",
        call -> {
          throw new LockStoreException("read timed out", null);
        });
    link.refuse("release");
    Logger log = Logger.getLogger("dev.soloist");
    log.setUseParentHandlers(false);
    try {
      for (int i = 0; i < 10_050; i++) {
        assertThatThrownBy(() -> here.tryAcquire("a")).isInstanceOf(LockStoreException.class);
      }
    } finally {
      log.setUseParentHandlers(true);
    }
    assertThat(link.calls("acquire")).isEqualTo(2 * 10_000);

    link.heal();
    clock.advance(seconds(1));
    assertThat(link.calls("release")).isEqualTo(10_000);
    assertThat(here.tryAcquire("a")).isPresent();
  }
}
