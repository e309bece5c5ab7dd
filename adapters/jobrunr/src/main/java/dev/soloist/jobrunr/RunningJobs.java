package dev.soloist.jobrunr;

import static java.lang.System.Logger.Level.WARNING;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.lang.reflect.Field;
import java.time.Duration;
import java.util.Map;
import java.util.WeakHashMap;
import org.jobrunr.server.BackgroundJobServer;
import org.jobrunr.server.BackgroundJobServerConfiguration;
import org.jobrunr.server.BackgroundJobServerConfigurationReader;
import org.jspecify.annotations.Nullable;

/**
 * Counts the mutex jobs of one server, and sees to it that they get the drain time. JobRunr stops a
 * server from a shutdown hook of its own and tells nobody first, so while such a job runs, the time
 * that a stop waits is raised.
 */
final class RunningJobs {
  private static final System.Logger LOG = System.getLogger(JobMutexFilter.class.getName());
  private static final Map<BackgroundJobServer, RunningJobs> OF_SERVER = new WeakHashMap<>();

  /** JobRunr interrupts jobs this long before its wait is over, to save their state. */
  private static final Duration TIME_TO_SAVE = Duration.ofSeconds(1);

  private final @Nullable BackgroundJobServerConfiguration configuration;
  private final Duration configuredWait;
  private Duration drainTimeout = Duration.ZERO;
  private int count;
  private boolean draining;

  private RunningJobs(BackgroundJobServer server) {
    this.configuration = writable(server.getConfiguration());
    this.configuredWait =
        server.getConfiguration().getInterruptJobsAwaitDurationOnStopBackgroundJobServer();
  }

  static synchronized RunningJobs of(BackgroundJobServer server) {
    return OF_SERVER.computeIfAbsent(server, RunningJobs::new);
  }

  /** A server shows only a reader of its configuration. */
  private static @Nullable BackgroundJobServerConfiguration writable(
      BackgroundJobServerConfigurationReader reader) {
    try {
      Field field = BackgroundJobServerConfigurationReader.class.getDeclaredField("configuration");
      field.setAccessible(true);
      return (BackgroundJobServerConfiguration) field.get(reader);
    } catch (ReflectiveOperationException | RuntimeException e) {
      LOG.log(
          WARNING,
          "With this JobRunr, jobs get the drain time only if JobMutexFilter.drain is called"
              + " before the server stops",
          e);
      return null;
    }
  }

  /** Returns false if the server is being drained, and the job must be left to another. */
  synchronized boolean enter(Duration drainTimeout) {
    if (draining) {
      return false;
    }
    this.drainTimeout = drainTimeout;
    count++;
    Duration needed = drainTimeout.plus(TIME_TO_SAVE);
    setStopWait(needed.compareTo(configuredWait) > 0 ? needed : configuredWait);
    return true;
  }

  synchronized void leave() {
    if (--count == 0) {
      setStopWait(configuredWait);
      notifyAll();
    }
  }

  synchronized void drain() throws InterruptedException {
    draining = true;
    long began = System.nanoTime();
    long left = drainTimeout.toMillis();
    while (count > 0 && left > 0) {
      MILLISECONDS.timedWait(this, left);
      left = drainTimeout.minusNanos(System.nanoTime() - began).toMillis();
    }
    setStopWait(configuredWait);
  }

  private void setStopWait(Duration wait) {
    if (configuration != null) {
      configuration.andInterruptJobsAwaitDurationOnStopBackgroundJobServer(wait);
    }
  }
}
