package dev.soloist.release;

import dev.soloist.Locker;
import dev.soloist.jobrunr.JobMutex;
import dev.soloist.jobrunr.JobMutexFilter;
import java.time.Duration;
import org.jobrunr.configuration.JobRunr;
import org.jobrunr.server.BackgroundJobServerConfiguration;
import org.jobrunr.storage.InMemoryStorageProvider;

/** Public, as JobRunr calls it by reflection. */
public final class JobRunrUser {
  private JobRunrUser() {}

  @JobMutex("invoice-%0")
  public static void bill(int invoice) {
    Proof.job();
  }

  public static void main(String[] args) {
    JobRunr.configure()
        .useStorageProvider(new InMemoryStorageProvider())
        .withJobFilter(new JobMutexFilter(Locker.open(args[0])))
        .useBackgroundJobServer(
            BackgroundJobServerConfiguration.usingStandardBackgroundJobServerConfiguration()
                .andPollInterval(Duration.ofSeconds(1)))
        .initialize()
        .getJobScheduler()
        .enqueue(() -> bill(17));
    Proof.exit();
  }
}
