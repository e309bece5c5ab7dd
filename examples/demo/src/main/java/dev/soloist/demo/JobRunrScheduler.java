package dev.soloist.demo;

import dev.soloist.Locker;
import dev.soloist.jobrunr.JobMutex;
import dev.soloist.jobrunr.JobMutexFilter;
import java.time.Clock;
import java.time.Duration;
import org.jobrunr.configuration.JobRunr;
import org.jobrunr.configuration.JobRunrConfiguration;
import org.jobrunr.scheduling.JobScheduler;
import org.jobrunr.server.BackgroundJobServerConfiguration;
import org.jobrunr.server.JobActivator;
import org.jobrunr.storage.InMemoryStorageProvider;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.CronTrigger;

/**
 * A JobRunr server, to which its replica adds a job for the same invoice every second. Each has its
 * own storage, so only the mutex stands between the jobs.
 */
public final class JobRunrScheduler implements Scheduler {
  private static final Duration POLL = Duration.ofMillis(200);

  JobRunrScheduler() {}

  /** Public, as JobRunr calls it by reflection. */
  public static final class Invoices {
    private final Job job;

    private Invoices(Job job) {
      this.job = job;
    }

    /** Runs under the invoice's mutex. */
    @JobMutex("%0")
    public void bill(String invoice) {
      job.run();
    }

    /** Runs at once. */
    public void billUnguarded() {
      job.run();
    }
  }

  @Override
  public AutoCloseable start(Job job, Clock clock, @Nullable Locker locker) {
    Invoices invoices = new Invoices(job);
    JobRunrConfiguration jobRunr =
        JobRunr.configure()
            .useJobActivator(
                new JobActivator() {
                  @Override
                  public <T> T activateJob(Class<T> type) {
                    return type.cast(invoices);
                  }
                })
            .useStorageProvider(new InMemoryStorageProvider());
    if (locker != null) {
      jobRunr.withJobFilter(new JobMutexFilter(locker));
    }
    JobScheduler jobs =
        jobRunr
            .useBackgroundJobServer(
                BackgroundJobServerConfiguration.usingStandardBackgroundJobServerConfiguration()
                    .andWorkerCount(2)
                    .andPollInterval(POLL)
                    // With so short a poll, a stall would otherwise count as the server's death.
                    .andServerTimeoutPollIntervalMultiplicand(1000))
            .initialize()
            .getJobScheduler();

    String invoice = job.name();
    ThreadPoolTaskScheduler orders = new ThreadPoolTaskScheduler();
    orders.initialize();
    var unused =
        orders.schedule(
            locker == null
                ? () -> jobs.<Invoices>enqueue(target -> target.billUnguarded())
                : () -> jobs.<Invoices>enqueue(target -> target.bill(invoice)),
            new CronTrigger("* * * * * *"));
    return () -> {
      orders.shutdown();
      JobRunr.destroy();
    };
  }
}
