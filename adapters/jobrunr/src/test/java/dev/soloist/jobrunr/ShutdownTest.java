package dev.soloist.jobrunr;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jobrunr.jobs.Job;
import org.jobrunr.jobs.states.StateName;
import org.jobrunr.server.BackgroundJobServer;
import org.junit.jupiter.api.Test;

class ShutdownTest extends ServerFixture {

  /** A server that, by itself, interrupts its jobs as soon as it stops. */
  private BackgroundJobServer impatientServer(Locker locker) {
    BackgroundJobServer server =
        new BackgroundJobServer(
            storage,
            JSON,
            activator,
            configuration(2, FAST_POLL)
                .andInterruptJobsAwaitDurationOnStopBackgroundJobServer(Duration.ZERO));
    servers.add(server);
    JobMutexFilter.install(server, locker);
    server.start();
    return server;
  }

  @Test
  void stoppingTheServerGivesAJobTheDrainTime() {
    BackgroundJobServer server = impatientServer(locker);
    body =
        () -> {
          while (server.isRunning()) {
            Thread.sleep(10);
          }
          Thread.sleep(2000);
        };
    UUID id = enqueue("invoice", "acme");
    await(() -> runs.size() == 1);

    server.stop();

    assertThat(storage.getJobById(id).getState()).isEqualTo(StateName.SUCCEEDED);
    assertThat(server.getConfiguration().getInterruptJobsAwaitDurationOnStopBackgroundJobServer())
        .isZero();
  }

  @Test
  void drainedServerLeavesMutexJobsToAnother() throws Exception {
    BackgroundJobServer leaving = impatientServer(locker);
    JobMutexFilter.drain(leaving);
    UUID id = enqueue("invoice", "acme");
    await(() -> storage.getJobById(id).getVersion() > 3);
    assertThat(runs).isEmpty();

    start(1);

    awaitCleanSuccess(id);
  }

  @Test
  void jobThatOutlastsTheDrainTimeIsRetriedAsAfterACrash() {
    holdJobs();
    try (Locker hasty = Locker.builder(link()).drainTimeout(Duration.ofMillis(100)).build()) {
      BackgroundJobServer server = impatientServer(hasty);
      Job job = job(Billing.class, "invoice", "acme");
      job.setAmountOfRetries(1);
      UUID id = storage.save(job).getId();
      await(() -> runs.size() == 1);

      server.stop();

      assertThat(history(awaitState(id, StateName.SCHEDULED)))
          .endsWith(StateName.FAILED, StateName.SCHEDULED);
      assertThat(store.inspect("invoice-acme").holders()).isEmpty();
    }
  }

  /** The locker logs a grant before it returns it, so a slow log stands in for any stall there. */
  @Test
  void jobDoesNotStartOnALeaseThatIsAlreadyLost() {
    List<Boolean> held = new CopyOnWriteArrayList<>();
    body = () -> held.add(Lease.current().orElseThrow().isHeld());
    Logger logger = Logger.getLogger("dev.soloist");
    AtomicBoolean first = new AtomicBoolean(true);
    logger.setLevel(Level.FINE);
    logger.setFilter(
        line -> {
          if (line.getMessage().contains("'invoice-stalled'") && first.getAndSet(false)) {
            await(() -> store.inspect("invoice-stalled").holders().isEmpty());
          }
          return true;
        });
    LockOptions brief = LockOptions.defaults().withLease(Duration.ofSeconds(3));
    try (Locker stalling = Locker.builder(link()).defaults(brief).build()) {
      impatientServer(stalling);

      awaitCleanSuccess(enqueue("invoice", "stalled"));
    } finally {
      logger.setFilter(null);
      logger.setLevel(null);
    }

    assertThat(held).containsExactly(true);
    assertThat(acquires).hasValue(2);
  }
}
