package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

class ElectionTest extends TwoReplicas {
  private final List<String> steps = new CopyOnWriteArrayList<>();
  private final List<Lease> terms = new CopyOnWriteArrayList<>();

  /** A candidate whose task sleeps until it is interrupted. */
  private Election.Builder candidate(Locker locker, String who) {
    return locker
        .election("outbox")
        .onElected(
            lease -> {
              steps.add(who + " elected");
              terms.add(lease);
            })
        .task(
            lease -> {
              try {
                steps.add(who + " works");
                Thread.sleep(Long.MAX_VALUE);
              } finally {
                steps.add(who + " stopped");
              }
            })
        .onRevoked(() -> steps.add(who + " revoked"));
  }

  private static void await(Callable<Boolean> condition) {
    Awaitility.await().pollInterval(Duration.ofMillis(2)).until(condition);
  }

  private void awaitStep(String step) {
    await(() -> steps.contains(step));
  }

  private void advanceUntil(Callable<Boolean> condition) {
    await(
        () -> {
          clock.advance(Duration.ofMillis(100));
          return condition.call();
        });
  }

  @Test
  void oneLeadsAndClosingHandsOverWithoutTimePassing() {
    Election first = candidate(here, "a").start();
    awaitStep("a works");
    Election second = candidate(there, "b").start();
    clock.advance(seconds(300));

    assertThat(first.isLeader()).isTrue();
    assertThat(second.token()).isEmpty();
    Holder leader = second.leader().orElseThrow();
    assertThat(leader.owner().node()).isEqualTo("here");
    assertThat(first.token()).hasValue(leader.token());

    first.close();
    awaitStep("b works");
    assertThat(steps)
        .containsExactly("a elected", "a works", "a stopped", "a revoked", "b elected", "b works");
    assertThat(first.isLeader()).isFalse();
    assertThat(second.token().orElseThrow()).isGreaterThan(leader.token());
  }

  @Test
  void operatorsCanTellLeadersFromLocks() {
    candidate(here, "a").start();
    awaitStep("a works");
    // One of these has the counter "l" in its id.
    for (int i = 0; i < 40; i++) {
      here.acquire("plain-" + i);
    }
    assertThat(there.admin().locks().filter(lock -> lock.leader().isPresent()))
        .extracting(LockStatus::name)
        .containsExactly("outbox");
  }

  @Test
  void aLossInterruptsTheTaskAndTheReplicaLeadsAgainAfterTheOutage() {
    Election election = candidate(here, "a").start();
    awaitStep("a works");
    link.refuse("renew", "acquire", "release");
    clock.advance(seconds(30));
    assertThat(election.isLeader()).isFalse();
    awaitStep("a revoked");
    int asked = link.calls("acquire");
    advanceUntil(() -> link.calls("acquire") >= asked + 3);

    link.heal();
    advanceUntil(() -> terms.size() == 2);
    assertThat(terms.get(1).token()).isGreaterThan(terms.get(0).token());
    assertThat(terms.get(0).isLost()).isTrue();
  }

  @Test
  void aTaskThatThrowsIsRestartedAfterADoublingPause() {
    here.election("outbox")
        .backOff(seconds(2), seconds(5))
        .onElected(terms::add)
        .task(
            lease -> {
              throw new AssertionError("broken");
            })
        .start();
    int term = 0;
    for (int pause : new int[] {2, 4, 5, 5}) {
      int expected = ++term;
      await(() -> terms.size() == expected && isFree("outbox"));
      clock.advance(seconds(pause).minusMillis(1));
      Awaitility.await().during(Duration.ofMillis(100)).until(() -> terms.size() == expected);
      clock.advance(Duration.ofMillis(1));
    }
    await(() -> terms.size() == 5);
  }

  @Test
  void aTaskThatReturnsKeepsLeadingAndItsLossCallbackComesBeforeTheSuccessor() {
    Election first =
        candidate(here, "a")
            .task(
                lease -> {
                  lease.onLost(() -> steps.add("a told, free: " + isFree("outbox")));
                  steps.add("a returns");
                })
            .start();
    awaitStep("a returns");
    candidate(there, "b").start();
    clock.advance(seconds(300));
    assertThat(first.isLeader()).isTrue();

    first.close();
    awaitStep("b works");
    assertThat(steps)
        .containsExactly(
            "a elected", "a returns", "a told, free: false", "a revoked", "b elected", "b works");
  }

  @Test
  void closingTheLeaseStepsDownOnceTheTaskHasReturned() {
    Semaphore finish = new Semaphore(0);
    Election first = candidate(here, "a").task(lease -> finish.acquireUninterruptibly()).start();
    await(() -> terms.size() == 1);
    Election second = candidate(there, "b").start();
    await(() -> finish.hasQueuedThreads());

    terms.get(0).close();
    clock.advance(seconds(300));
    assertThat(first.isLeader()).isFalse();
    assertThat(second.leader().orElseThrow().owner().node()).isEqualTo("here");

    finish.release(2);
    awaitStep("b works");
    second.close();
    advanceUntil(first::isLeader);
  }

  @Test
  void aTaskThatIgnoresALossIsNotStartedASecondTime() {
    Semaphore finish = new Semaphore(0);
    try (Warnings warnings = new Warnings()) {
      candidate(here, "a").task(lease -> finish.acquireUninterruptibly()).start();
      await(finish::hasQueuedThreads);
      there.admin().forceRelease("outbox");
      clock.advance(seconds(300));
      await(() -> warnings.text().contains("cannot lead again until it returns"));
      assertThat(terms).hasSize(1);
      assertThat(isFree("outbox")).isTrue();
    }
    finish.release(2);
    advanceUntil(() -> terms.size() == 2);
  }

  @Test
  void aTaskThatIgnoresClosingLosesItsLockAfterTheDrainTimeout() {
    Semaphore finish = new Semaphore(0);
    Election first = candidate(here, "a").task(lease -> finish.acquireUninterruptibly()).start();
    await(finish::hasQueuedThreads);
    try (Warnings warnings = new Warnings()) {
      first.close();
      assertThat(warnings.text()).contains("Leader 'outbox' still runs");
    }
    assertThat(isFree("outbox")).isTrue();
    assertThat(terms.get(0).isHeld()).isFalse();
    finish.release();
  }

  @Test
  void closingTheLockerStopsItsLeadersAndCandidatesQuietly() {
    Locker locker = builder(store).drainTimeout(Duration.ofMinutes(10)).build();
    candidate(locker, "a").start();
    awaitStep("a works");
    candidate(locker, "b").start();
    try (Warnings warnings = new Warnings()) {
      locker.close();
      assertThat(warnings.text()).isEmpty();
    }
    assertThat(steps).containsExactly("a elected", "a works", "a stopped", "a revoked");
    assertThat(isFree("outbox")).isTrue();
    assertThatThrownBy(() -> candidate(locker, "c").start()).hasMessageContaining("closed");
  }

  @Test
  void theTaskSeesItsLeaseAndMayCloseItsOwnElection() {
    CompletableFuture<Election> self = new CompletableFuture<>();
    try (Locker locker = builder(store).drainTimeout(Duration.ofMinutes(10)).build()) {
      self.complete(
          locker
              .election("outbox")
              .task(
                  lease -> {
                    steps.add("current: " + Lease.current().orElseThrow().equals(lease));
                    self.join().close();
                    steps.add("held: " + lease.isHeld());
                  })
              .start());
      await(() -> steps.size() == 2 && isFree("outbox"));
    }
    assertThat(steps).containsExactly("current: true", "held: false");
  }

  @Test
  void onlyTheLeaseIsTakenFromTheLockersDefaults() {
    LockOptions defaults = PLAIN.withLease(seconds(9)).withMaxHold(seconds(20)).withPermits(3);
    try (Locker locker = builder(store).defaults(defaults.withAutoRenew(false)).build()) {
      Election election = candidate(locker, "a").start();
      awaitStep("a works");
      assertThat(election.leader().orElseThrow().expiresAt()).isEqualTo(MIDNIGHT.plusSeconds(9));
      clock.advance(seconds(300));
      assertThat(election.leader().orElseThrow().mode()).isEqualTo(LockMode.EXCLUSIVE);
      assertThat(terms.get(0).isHeld()).isTrue();
    }
  }

  @Test
  void candidatesThatComeAndGoNeverOverlapAndLeaveNothingBehind() {
    AtomicInteger running = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    Election.Task task =
        lease -> {
          most.accumulateAndGet(running.incrementAndGet(), Math::max);
          try {
            Thread.sleep(Long.MAX_VALUE);
          } finally {
            running.decrementAndGet();
          }
        };
    List<Election> standing = new ArrayList<>();
    for (int i = 0; i < 150; i++) {
      standing.add((i % 2 == 0 ? here : there).election("outbox").task(task).start());
      if (i % 10 == 0) {
        await(() -> running.get() > 0);
      }
      if (standing.size() > 3) {
        standing.remove(i % 3).close();
      }
    }
    standing.forEach(Election::close);
    await(() -> isFree("outbox"));
    assertThat(most).hasValue(1);
  }

  @Test
  void badSettingsAreRefused() {
    assertThatIllegalArgumentException().isThrownBy(() -> here.election(""));
    assertThatIllegalArgumentException().isThrownBy(() -> here.election("a").lease(Duration.ZERO));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> here.election("a").backOff(seconds(2), seconds(1)))
        .withMessageContaining("must not exceed");
  }
}
