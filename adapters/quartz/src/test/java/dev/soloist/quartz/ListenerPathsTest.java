package dev.soloist.quartz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.JobRun;
import dev.soloist.Lease;
import dev.soloist.Outcome;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.quartz.InterruptableJob;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.JobExecutionException;
import org.quartz.Trigger;
import org.quartz.TriggerListener;
import org.quartz.listeners.TriggerListenerSupport;

/** Every way in which Quartz can end a firing. The fixture checks that no lease is left. */
class ListenerPathsTest extends ClusterFixture {
  private final Instant time = now();
  private final CountDownLatch reached = new CountDownLatch(1);

  @Test
  void jobReadsItsLeaseAndItsSuccessIsRecorded() throws Exception {
    replica().start(job(), once(time));

    awaitOutcome(Outcome.SUCCEEDED);

    Lease lease = runs.get(0).lease();
    assertThat(lease.name()).isEqualTo(JOB);
    assertThat(lease.firing()).contains(time);
    assertThat(lease.token()).isEqualTo(status().runs().get(0).token());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void jobThatThrowsHasFailedAndIsNotRepeated(boolean checked) throws Exception {
    body =
        context -> {
          throw checked ? new JobExecutionException("no") : new IllegalStateException("no");
        };
    replica().start(job("soloist.maxAttempts", "3"), once(time));

    awaitOutcome(Outcome.FAILED);
    replica().start(job("soloist.maxAttempts", "3"), once(time)).awaitVetoes(1);

    assertThat(runs).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void vetoByAnotherListenerGivesTheFiringBack(boolean beforeOurs) throws Exception {
    Replica replica = beforeOurs ? unguarded() : replica();
    replica.scheduler.getListenerManager().addTriggerListener(vetoing(() -> true));
    (beforeOurs ? replica.guard() : replica).start(job(), once(time)).awaitVetoes(1);

    anotherReplicaRunsTheFiring(replica);
  }

  @Test
  void triggerListenerThatThrowsBeforeTheJobGivesTheFiringBack() throws Exception {
    Replica replica = replica();
    replica.scheduler.getListenerManager().addTriggerListener(vetoing(this::fail));
    replica.start(job(), once(time));
    reached.await();

    anotherReplicaRunsTheFiring(replica);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void jobListenerThatThrowsBeforeTheJobGivesTheFiringBack(boolean beforeOurs) throws Exception {
    Replica replica = beforeOurs ? unguarded() : replica();
    replica
        .scheduler
        .getListenerManager()
        .addJobListener(
            new OtherJobListener() {
              @Override
              public void jobToBeExecuted(JobExecutionContext context) {
                fail();
              }
            });
    (beforeOurs ? replica.guard() : replica).start(job(), once(time));
    reached.await();

    anotherReplicaRunsTheFiring(replica);
  }

  @Test
  void bodyThatAnInnerGuardSkipsIsNoSuccess() throws Exception {
    body = context -> JobRun.current().orElseThrow().skip("another lock is held");
    Replica replica = replica().start(job(), every(86_400_000));
    awaitRuns(1);

    replica.scheduler.shutdown(true);

    assertThat(status().runs()).isEmpty();
  }

  private void anotherReplicaRunsTheFiring(Replica first) throws Exception {
    first.scheduler.shutdown(true);
    assertThat(runs).isEmpty();
    assertThat(status().runs()).isEmpty();

    replica().start(job(), once(time));
    awaitOutcome(Outcome.SUCCEEDED);
    assertThat(firings()).containsExactly(time);
  }

  @Test
  void earlierListenerThatThrowsAfterTheJobLeavesTheClaimAndFreesTheLock() throws Exception {
    Replica replica = unguarded();
    replica
        .scheduler
        .getListenerManager()
        .addJobListener(
            new OtherJobListener() {
              @Override
              public void jobWasExecuted(JobExecutionContext context, JobExecutionException e) {
                fail();
              }
            });
    replica.guard().start(job(), once(time));

    awaitOutcome(Outcome.FAILED);
    replica().start(job(), once(time)).awaitVetoes(1);

    assertThat(runs).hasSize(1);
    assertThat(status().holders()).isEmpty();
  }

  @Test
  void errorFromAnotherListenerDoesNotLeaveTheLeaseRenewedForEver() throws Exception {
    Replica replica = replica();
    replica.scheduler.getListenerManager().addTriggerListener(vetoing(ListenerPathsTest::crash));
    replica.start(job(), once(time));

    awaitOutcome(Outcome.FAILED);

    assertThat(status().holders()).isEmpty();
    awaitLog("without telling its listeners");
  }

  @Test
  void threadThatAnErrorFreedCanRunTheNextFiring() throws Exception {
    AtomicBoolean first = new AtomicBoolean(true);
    Replica replica = replica("threadPool.threadCount", "1");
    replica
        .scheduler
        .getListenerManager()
        .addTriggerListener(vetoing(() -> first.getAndSet(false) && crash()));
    replica.start(job(), every(100));

    awaitRuns(1);

    assertThat(replica.vetoes).hasValue(0);
  }

  @Test
  void refireGoesOnUnderTheSameLease() throws Exception {
    body =
        context -> {
          assertThat(Lease.current().orElseThrow().isHeld()).isTrue();
          if (context.getRefireCount() < 2) {
            throw new JobExecutionException(true);
          }
        };
    replica().start(job(), once(time));

    awaitOutcome(Outcome.SUCCEEDED);

    assertThat(runs).hasSize(3).allMatch(run -> run.lease().token() == runs.get(0).lease().token());
  }

  @Test
  void vetoedRefireKeepsTheClaim() throws Exception {
    body =
        context -> {
          throw new JobExecutionException(true);
        };
    Replica replica = replica();
    replica.scheduler.getListenerManager().addTriggerListener(vetoing(() -> !runs.isEmpty()));
    replica.start(job(), once(time));

    awaitOutcome(Outcome.FAILED);

    assertThat(runs).hasSize(1);
  }

  @Test
  void refireStopsWhenTheLeaseIsLost() throws Exception {
    body =
        context -> {
          try {
            proceed.await();
          } catch (InterruptedException e) {
            throw new JobExecutionException(e, true);
          }
        };
    Replica replica = replica().start(job("soloist.maxHold", "2s"), once(time));

    replica.awaitVetoes(1);
    awaitOutcome(Outcome.LOST);

    assertThat(runs).hasSize(1);
  }

  @Test
  void lossInterruptsTheThreadAndTheNextJobOnItStartsClean() throws Exception {
    CompletableFuture<Boolean> nextWasInterrupted = new CompletableFuture<>();
    body =
        context -> {
          if (runs.size() > 1) {
            nextWasInterrupted.complete(Thread.currentThread().isInterrupted());
            return;
          }
          store.evict(JOB);
          try {
            proceed.await();
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
        };
    Replica replica =
        replica("threadPool.threadCount", "1").start(job("soloist.lease", "3s"), once(time));
    awaitRuns(1);
    replica.start(
        JobBuilder.newJob(PlainJob.class)
            .withIdentity("local")
            .usingJobData("soloist.enabled", false)
            .build(),
        once(time));

    assertThat(nextWasInterrupted.get(60, TimeUnit.SECONDS)).isFalse();
    assertThat(runs.get(0).lease().isLost()).isTrue();
    assertThat(runs.get(1).lease()).isNull();
  }

  /** The locker logs a grant before it returns it, so a slow log stands in for any stall there. */
  @Test
  void jobDoesNotStartOnALeaseThatIsAlreadyLostAndItsTickIsTriedAgain() throws Exception {
    List<Boolean> held = new CopyOnWriteArrayList<>();
    body = context -> held.add(Lease.current().orElseThrow().isHeld());
    Logger logger = Logger.getLogger("dev.soloist");
    AtomicBoolean first = new AtomicBoolean(true);
    logger.setLevel(Level.FINE);
    logger.setFilter(
        line -> {
          if (line.getMessage().contains("'stalled'") && first.getAndSet(false)) {
            await(() -> store.inspect("stalled").holders().isEmpty());
          }
          return true;
        });
    try {
      Replica replica =
          replica().start(job("soloist.name", "stalled", "soloist.lease", "3s"), every(86_400_000));

      await(() -> !held.isEmpty());
      assertThat(held).containsExactly(true);
      assertThat(replica.vetoes).hasValue(1);
    } finally {
      logger.setFilter(null);
      logger.setLevel(null);
    }
  }

  public static class StoppableJob extends PlainJob implements InterruptableJob {
    volatile boolean stopped;

    @Override
    public void interrupt() {
      stopped = true;
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void lossStopsAnInterruptableJobUnlessItOptsOut(boolean interrupt) throws Exception {
    CompletableFuture<Optional<String>> told = new CompletableFuture<>();
    CompletableFuture<Boolean> mayEnd = new CompletableFuture<>();
    body =
        context -> {
          Lease.current().orElseThrow().onLost(() -> told.complete(Optional.empty()));
          store.evict(JOB);
          mayEnd.join();
        };
    replica()
        .start(
            job(
                StoppableJob.class,
                "soloist.lease",
                "3s",
                "soloist.interrupt-on-loss",
                "" + interrupt),
            once(time));

    try {
      told.get(60, TimeUnit.SECONDS);
      StoppableJob job = (StoppableJob) runs.get(0).context().getJobInstance();
      await(() -> job.stopped == interrupt);
    } finally {
      mayEnd.complete(true);
    }
  }

  @Test
  void jobThatRunsForFiveLeasesIsNotStartedAgain() throws Exception {
    holdJobs();
    Replica first = replica().start(job("soloist.lease", "2s"), every(500));
    awaitRuns(1);
    Instant fiveLeases = now().plusSeconds(10);
    Replica second = replica().start(job("soloist.lease", "2s"), every(500));

    await(() -> now().isAfter(fiveLeases) && first.vetoes.get() > 0 && second.vetoes.get() > 0);

    assertThat(runs).hasSize(1);
    assertThat(runs.get(0).lease().isHeld()).isTrue();
  }

  @Test
  void laterTicksFireWhenTheStoreWasDownAsAJobEnded() throws Exception {
    Replica replica = replica();
    body = context -> replica.storeDown = runs.size() == 1;
    replica.start(job(SerialJob.class, "soloist.lease", "2s"), every(200)).awaitVetoes(3);
    assertThat(runs).hasSize(1);

    replica.storeDown = false;

    awaitRuns(3);
    assertThat(firings()).doesNotHaveDuplicates();
  }

  @Test
  void matcherThatThrowsVetoesAndLeavesTheTriggerFiring() throws Exception {
    AtomicBoolean broken = new AtomicBoolean();
    Replica replica = unguarded();
    SingletonJobListener.builder(replica.locker)
        .matching(key -> !broken.get() || crash())
        .register(replica.scheduler);
    replica.scheduler.scheduleJob(job(SerialJob.class), every(100));
    broken.set(true);
    replica.scheduler.start();

    replica.awaitVetoes(2);
    assertThat(runs).isEmpty();
    broken.set(false);
    awaitRuns(1);
  }

  @Test
  void jobKeepsItsLeaseThroughAShutdownThatDoesNotWait() throws Exception {
    holdJobs();
    Replica replica = replica().start(job(), once(time));
    awaitRuns(1);

    replica.scheduler.shutdown(false);
    assertThat(status().holders()).hasSize(1);
    proceed.countDown();

    awaitOutcome(Outcome.SUCCEEDED);
  }

  private boolean fail() {
    reached.countDown();
    throw new IllegalStateException("a broken listener");
  }

  private static boolean crash() {
    throw new NoClassDefFoundError("a broken listener");
  }

  private static TriggerListener vetoing(BooleanSupplier veto) {
    return new TriggerListenerSupport() {
      @Override
      public String getName() {
        return "other";
      }

      @Override
      public boolean vetoJobExecution(Trigger trigger, JobExecutionContext context) {
        return veto.getAsBoolean();
      }
    };
  }
}
