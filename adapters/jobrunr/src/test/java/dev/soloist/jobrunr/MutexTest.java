package dev.soloist.jobrunr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobrunr.jobs.states.StateName.DELETED;
import static org.jobrunr.jobs.states.StateName.ENQUEUED;
import static org.jobrunr.jobs.states.StateName.FAILED;
import static org.jobrunr.jobs.states.StateName.PROCESSING;
import static org.jobrunr.jobs.states.StateName.SCHEDULED;
import static org.jobrunr.jobs.states.StateName.SUCCEEDED;

import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jobrunr.jobs.Job;
import org.jobrunr.jobs.filters.ElectStateFilter;
import org.jobrunr.jobs.filters.RetryFilter;
import org.jobrunr.jobs.states.JobState;
import org.jobrunr.jobs.states.ScheduledState;
import org.jobrunr.scheduling.JobScheduler;
import org.jobrunr.server.BackgroundJobServer;
import org.junit.jupiter.api.Test;

/** What a mutex does to a job on a real server. The fixture checks that no lease is left. */
class MutexTest extends ServerFixture {
  private static final Duration NEVER_POLL = Duration.ofHours(1);

  @Test
  void jobReadsItsLeaseAndTokensRise() {
    start(1);

    awaitCleanSuccess(enqueue("invoice", "acme"));
    awaitCleanSuccess(enqueue("invoice", "acme"));

    assertThat(lockNames()).containsExactly("invoice-acme", "invoice-acme");
    assertThat(runs.get(1).lease().token()).isGreaterThan(runs.get(0).lease().token());
  }

  @Test
  void differentJobsExcludeEachOtherOnlyOnTheSameKey() {
    holdJobs();
    start(4);
    UUID invoice = enqueue("invoice", "acme");
    await(() -> runs.size() == 1);

    UUID refund = enqueue("refund", 500, "acme");
    UUID other = enqueue("refund", 500, "globex");
    await(() -> runs.size() == 2);
    awaitMoreTries(2);
    assertThat(lockNames()).containsExactly("invoice-acme", "invoice-globex");

    proceed.countDown();
    Stream.of(invoice, refund, other).forEach(this::awaitCleanSuccess);
    assertThat(runs).hasSize(3);
  }

  @Test
  void permitsBoundHowManyRunAtOnce() {
    holdJobs();
    start(4);
    List<UUID> jobs = Stream.generate(() -> enqueue("export")).limit(4).toList();

    await(() -> runs.size() >= 2);
    awaitMoreTries(4);
    assertThat(runs).hasSize(2);

    proceed.countDown();
    jobs.forEach(this::awaitCleanSuccess);
  }

  @Test
  void waitingJobHoldsNoWorkerEvenIfTheLockerWaitsByDefault() {
    LockOptions patient = LockOptions.defaults().withWait(Duration.ofHours(1));
    try (Locker waiting = Locker.builder(store).defaults(patient).build();
        Lease taken = locker.acquire("invoice-acme")) {
      BackgroundJobServer server = bareServer(1, FAST_POLL);
      JobMutexFilter.install(server, waiting);
      server.start();
      awaitState(enqueue("invoice", "acme"), SCHEDULED);

      awaitCleanSuccess(enqueue("plain"));

      assertThat(lockNames()).containsExactly("none");
      server.stop();
    }
  }

  @Test
  void jobThatWaitsManyTimesKeepsItsHistoryAndEverythingElse() {
    Job job = job(Billing.class, "invoice", "acme");
    job.setJobName("December");
    job.setLabels(List.of("billing", "eu"));
    job.setRecurringJobId("monthly");
    job.getMetadata().put("cursor", "17");
    Lease taken = locker.acquire("invoice-acme");
    storage.save(job);
    start(1);

    awaitMoreTries(5);
    Job waiting = awaitState(job.getId(), SCHEDULED);

    assertThat(history(waiting)).containsExactly(ENQUEUED, SCHEDULED);
    assertThat(waiting.<ScheduledState>getJobState().getReason()).contains("'invoice-acme'");
    assertThat(waiting.getJobName()).isEqualTo("December");
    assertThat(waiting.getLabels()).containsExactly("billing", "eu");
    assertThat(waiting.getRecurringJobId()).contains("monthly");
    assertThat(waiting.getAmountOfRetries()).isZero();
    assertThat(waiting.getMetadata()).containsEntry("cursor", "17");
    assertThat(waiting.getCreatedAt()).isEqualTo(job.getCreatedAt());
    taken.close();
    awaitCleanSuccess(job.getId());
  }

  @Test
  void releaseStartsTheWaitingJobsOldestFirstWithoutAPoll() {
    holdJobs();
    BackgroundJobServer server = start(2, NEVER_POLL);
    enqueue("invoice", "acme");
    lookForWorkUntil(server, () -> runs.size() == 1);
    List<UUID> waiting = Stream.generate(() -> enqueue("invoice", "acme")).limit(5).toList();
    lookForWorkUntil(server, () -> storage.countJobs(SCHEDULED) == 5);
    await(() -> server.getJobSteward().getOccupiedWorkerCount() == 1);

    proceed.countDown();

    // Looking for work starts enqueued jobs only: a scheduled one needs the release.
    lookForWorkUntil(server, () -> storage.countJobs(SUCCEEDED) == 6);
    waiting.forEach(this::awaitCleanSuccess);
    assertThat(waiting.stream().map(id -> storage.getJobById(id).getUpdatedAt()).toList())
        .isSorted();
  }

  @Test
  void releaseJustBeforeAJobIsPutBackIsNotMissed() {
    Lease taken = locker.acquire("invoice-acme");
    afterAcquire = taken::close;
    BackgroundJobServer server = start(1, NEVER_POLL);

    UUID id = enqueue("invoice", "acme");

    lookForWorkUntil(server, () -> storage.getJobById(id).hasState(SUCCEEDED));
    assertThat(acquires).hasValue(3);
  }

  /** As when another program has a kernel or advisory lock: busy, with no holder on record. */
  @Test
  void jobThatFindsNoHolderToWaitForDoesNotSpin() {
    takenByOutsider = true;
    BackgroundJobServer server = start(1, NEVER_POLL);
    UUID id = enqueue("invoice", "acme");
    lookForWorkUntil(server, () -> acquires.get() > 0);

    for (int i = 0; i < 3; i++) {
      UUID plain = enqueue("plain");
      lookForWorkUntil(server, () -> storage.getJobById(plain).hasState(SUCCEEDED));
    }

    assertThat(acquires).hasValue(1);
    assertThat(history(storage.getJobById(id))).containsExactly(ENQUEUED, SCHEDULED);
  }

  @Test
  void releaseLeavesAJobThatTheMasterMayBeEnqueuing() {
    BackgroundJobServer server = bareServer(1, NEVER_POLL);
    Deferrals deferrals = new Deferrals(server);
    UUID soon = enqueue("invoice", "acme");
    UUID users = enqueue("invoice", "acme");
    UUID later = enqueue("invoice", "acme");
    deferrals.untilNextPoll(storage.getJobById(soon), "invoice-acme");
    deferrals.untilReleased(storage.getJobById(later), "invoice-acme");
    Job scheduledByUser = storage.getJobById(users);
    scheduledByUser.scheduleAt(Instant.now().plus(Duration.ofHours(2)), null);
    storage.save(scheduledByUser);

    deferrals.wakeOne("invoice-acme");
    deferrals.wakeOne("invoice-acme");

    assertThat(Stream.of(soon, users, later).map(id -> storage.getJobById(id).getState()))
        .containsExactly(SCHEDULED, SCHEDULED, ENQUEUED);
  }

  private static void lookForWorkUntil(BackgroundJobServer server, Callable<Boolean> condition) {
    await(
        () -> {
          server.getJobSteward().notifyThreadOccupied();
          server.getJobSteward().notifyThreadIdle();
          return condition.call();
        });
  }

  @Test
  void jobThatFindsTheStoreDownRunsWhenItIsBack() {
    storeDown = true;
    start(1);
    UUID id = enqueue("invoice", "acme");
    awaitMoreTries(3);
    assertThat(runs).isEmpty();

    storeDown = false;

    awaitCleanSuccess(id);
  }

  @Test
  void jobThatFindsTheLockerClosedIsLeftToAnotherServer() {
    Locker closed = Locker.open("memory:?namespace=" + UUID.randomUUID());
    closed.close();
    BackgroundJobServer stopping = bareServer(1, FAST_POLL);
    JobMutexFilter.install(stopping, closed);
    UUID id = enqueue("invoice", "acme");
    stopping.start();
    await(() -> storage.getJobById(id).getVersion() >= 3);
    assertThat(runs).isEmpty();

    start(1);
    stopping.pauseProcessing();

    awaitState(id, SUCCEEDED);
    assertThat(lockNames()).containsExactly("invoice-acme");
  }

  @Test
  void jobWaitsWhileOthersHoldItsNameWithAnotherNumberOfPermits() {
    Lease taken = locker.acquire("export", LockOptions.defaults().withPermits(3));
    start(1);
    UUID id = enqueue("export");
    awaitMoreTries(2);
    assertThat(runs).isEmpty();

    taken.close();

    awaitCleanSuccess(id);
  }

  @Test
  void jobThatIsDeletedWhileItIsPutBackStaysDeleted() {
    try (Lease taken = locker.acquire("invoice-acme")) {
      UUID id = enqueue("invoice", "acme");
      afterAcquire = () -> storage.save(storage.getJobById(id).delete("by an operator"));
      start(1);
      awaitState(id, DELETED);

      awaitCleanSuccess(enqueue("plain"));

      assertThat(history(storage.getJobById(id))).containsExactly(ENQUEUED, PROCESSING, DELETED);
    }
  }

  @Test
  void failureFreesTheMutexAndIsRetriedAsUsual() {
    body =
        () -> {
          if (runs.size() == 1) {
            throw new IllegalStateException("no");
          }
        };
    Job job = job(Billing.class, "invoice", "acme");
    job.setAmountOfRetries(1);
    Lease taken = locker.acquire("invoice-acme");
    storage.save(job);
    start(1);
    awaitMoreTries(2);

    taken.close();

    assertThat(history(awaitState(job.getId(), SUCCEEDED)))
        .containsExactly(ENQUEUED, PROCESSING, FAILED, SCHEDULED, ENQUEUED, PROCESSING, SUCCEEDED);
  }

  @Test
  void filtersThatTheServerHadStayInEffect() {
    body =
        () -> {
          throw new IllegalStateException("no");
        };
    BackgroundJobServer server = bareServer(1, FAST_POLL);
    server.setJobFilters(List.of(new RetryFilter(1, 0)));
    JobMutexFilter.install(server, locker);
    server.start();
    Job job = job(Billing.class, "invoice", "acme");
    job.setAmountOfRetries(null);

    assertThat(awaitFailure(storage.save(job).getId())).isEqualTo("no");

    assertThat(lockNames()).containsExactly("invoice-acme", "invoice-acme");
  }

  @Test
  void jobThatOverstaysItsMaxHoldIsInterruptedAndItsWorkerGoesOnClean() {
    holdJobs();
    start(1);

    assertThat(awaitFailure(enqueue("bounded"))).contains("'bounded' is no longer held");

    body = () -> assertThat(Thread.currentThread().isInterrupted()).isFalse();
    awaitCleanSuccess(enqueue("plain"));
    assertThat(lockNames()).containsExactly("bounded", "none");
  }

  @Test
  void jobThatIsInterruptedByALossUsesOneRetryAndRunsAgainUnderANewLease() {
    body =
        () -> {
          if (runs.size() == 1) {
            store.evict("short");
            proceed.await();
          }
        };
    BackgroundJobServer server = bareServer(1, FAST_POLL);
    server.setJobFilters(List.of(new RetryFilter(1, 0)));
    JobMutexFilter.install(server, locker);
    server.start();
    Job job = job(Billing.class, "shortLease");
    job.setAmountOfRetries(1);

    assertThat(history(awaitState(storage.save(job).getId(), SUCCEEDED)))
        .containsExactly(ENQUEUED, PROCESSING, FAILED, SCHEDULED, ENQUEUED, PROCESSING, SUCCEEDED);
    assertThat(runs.get(1).lease().token()).isGreaterThan(runs.get(0).lease().token());
  }

  @Test
  void recurringJobThatWaitsIsNotCreatedAgain() {
    Lease taken = locker.acquire("invoice-acme");
    start(1);
    JobScheduler scheduler = new JobScheduler(storage);
    scheduler.<Billing>scheduleRecurrently("often", "* * * * * *", b -> b.invoice("acme"));

    // Each try takes more than a poll, so these span several firings.
    awaitMoreTries(8);
    scheduler.deleteRecurringJob("often");

    assertThat(storage.getJobStats().getTotal()).isOne();
    taken.close();
    await(() -> storage.countJobs(SUCCEEDED) > 0);
    assertThat(lockNames()).containsOnly("invoice-acme");
  }

  @Test
  void jobThatOptsOutOfInterruptsIsOnlyToldOfALoss() {
    body = () -> evictAndAwaitLoss("calm");
    start(1);

    awaitCleanSuccess(enqueue("calm"));

    assertThat(runs.get(0).lease().isLost()).isTrue();
  }

  @Test
  void lossAfterTheJobEndedDoesNotInterruptTheSavingOfItsSuccess() throws Exception {
    CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
    BackgroundJobServer server = bareServer(1, FAST_POLL);
    JobMutexFilter.install(server, locker);
    server.setJobFilters(
        List.of(
            (ElectStateFilter)
                (Job job, JobState state) -> {
                  if (state.getName() == SUCCEEDED) {
                    evictAndAwaitLoss("short");
                    interrupted.complete(Thread.currentThread().isInterrupted());
                  }
                }));
    server.start();

    awaitCleanSuccess(enqueue("shortLease"));

    assertThat(interrupted.get(60, TimeUnit.SECONDS)).isFalse();
  }

  private void evictAndAwaitLoss(String name) {
    CompletableFuture<Boolean> told = new CompletableFuture<>();
    runs.get(0).lease().onLost(() -> told.complete(true));
    store.evict(name);
    told.orTimeout(60, TimeUnit.SECONDS).join();
  }

  @Test
  void stoppingTheServerNeverRunsAWaitingJobUnlocked() {
    UUID id;
    try (Lease taken = locker.acquire("invoice-acme")) {
      BackgroundJobServer server = start(1, NEVER_POLL);
      id = enqueue("invoice", "acme");
      lookForWorkUntil(server, () -> storage.getJobById(id).hasState(SCHEDULED));

      server.stop();
    }

    assertThat(runs).isEmpty();
    assertThat(history(storage.getJobById(id))).containsExactly(ENQUEUED, SCHEDULED);
  }
}
