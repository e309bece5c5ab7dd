package dev.soloist.jobrunr;

import static java.lang.System.Logger.Level.WARNING;

import java.util.ServiceLoader;
import org.jobrunr.jobs.Job;
import org.jobrunr.server.BackgroundJobPerformer;
import org.jobrunr.server.BackgroundJobPerformerFactory;
import org.jobrunr.server.BackgroundJobServer;

/**
 * Found by JobRunr's {@link ServiceLoader}, once per server; not for applications to call. A filter
 * cannot put a job back, so the lock is taken in the job's performer.
 */
public final class MutexPerformerFactory implements BackgroundJobPerformerFactory {
  private static final System.Logger LOG = System.getLogger(JobMutexFilter.class.getName());
  private static final int PRIORITY = 1000;

  private final Implementations implementations = new Implementations();

  /** For the service loader to call. */
  public MutexPerformerFactory() {}

  @Override
  public int getPriority() {
    return PRIORITY;
  }

  @Override
  public BackgroundJobPerformer newBackgroundJobPerformer(BackgroundJobServer server, Job job) {
    return new MutexPerformer(server, Deferrals.withoutLastWait(job), implementations);
  }

  /** JobRunr uses the one factory with the highest priority, and does not say which that is. */
  static void requireChosen() {
    boolean found = false;
    for (BackgroundJobPerformerFactory factory :
        ServiceLoader.load(BackgroundJobPerformerFactory.class)) {
      String name = factory.getClass().getName();
      if (factory instanceof MutexPerformerFactory) {
        found = true;
      } else if (factory.getPriority() >= PRIORITY) {
        throw new IllegalStateException(
            "@JobMutex would have no effect, because JobRunr uses one performer factory and "
                + name
                + " has a priority of "
                + PRIORITY
                + " or more. Remove it, or lower its priority");
      } else {
        LOG.log(
            WARNING, "JobRunr uses one performer factory: Soloist's takes the place of " + name);
      }
    }
    if (!found) {
      throw new IllegalStateException(
          "@JobMutex would have no effect, because JobRunr cannot find Soloist's performer factory."
              + " If you build a single jar, merge the files in META-INF/services");
    }
  }
}
