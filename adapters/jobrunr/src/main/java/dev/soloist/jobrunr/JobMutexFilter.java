package dev.soloist.jobrunr;

import static java.lang.System.Logger.Level.ERROR;
import static java.util.Objects.requireNonNull;

import dev.soloist.Lease;
import dev.soloist.Locker;
import java.util.List;
import java.util.Optional;
import org.jobrunr.jobs.Job;
import org.jobrunr.jobs.filters.JobPerformingFilters;
import org.jobrunr.jobs.filters.JobServerFilter;
import org.jobrunr.server.BackgroundJobServer;

/**
 * Gives a JobRunr server the locker for its {@link JobMutex} jobs.
 *
 * <pre>
 * JobRunr.configure().withJobFilter(new JobMutexFilter(locker))
 * </pre>
 *
 * <p>The locker stays the caller's to close, after the server has stopped.
 */
public final class JobMutexFilter implements JobServerFilter {
  private static final System.Logger LOG = System.getLogger(JobMutexFilter.class.getName());

  private final Locker locker;

  /**
   * Makes the filter.
   *
   * @throws IllegalStateException if JobRunr would not use Soloist's {@link MutexPerformerFactory}
   */
  public JobMutexFilter(Locker locker) {
    this.locker = requireNonNull(locker, "locker");
    MutexPerformerFactory.requireChosen();
  }

  /**
   * Adds a filter to a server that already exists, such as a bean. Its other filters stay.
   *
   * @throws IllegalStateException if the server is running, or as the constructor does
   */
  public static void install(BackgroundJobServer server, Locker locker) {
    if (server.isRunning()) {
      throw new IllegalStateException(
          server + " is already running; install the JobMutexFilter before it starts");
    }
    server.setJobFilters(List.of(new JobMutexFilter(locker)));
  }

  /**
   * Prepares a server's stop: leaves further {@link JobMutex} jobs to other servers, for good, and
   * waits up to the locker's drain time for those that run. A plain stop waits as long, but sends
   * no heartbeats meanwhile, so JobRunr takes a job for an orphan after its server timeout.
   */
  public static void drain(BackgroundJobServer server) throws InterruptedException {
    RunningJobs.of(server).drain();
  }

  /**
   * Checks the {@link JobMutex} annotations of a class and its supertypes, so that a mistake shows
   * at start-up instead of at the first job.
   *
   * @throws IllegalArgumentException if one is wrong, or can have no effect where it is
   */
  public static void validate(Class<?> type) {
    Annotations.validate(type);
  }

  /** For JobRunr to call. Stops an annotated job that is about to run without its lock. */
  @Override
  public void onProcessing(Job job) {
    if (Lease.current().isPresent()) {
      return;
    }
    JobTarget target = JobTarget.declaredBy(job.getJobDetails());
    if (target != null && Annotations.find(target) != null) {
      String message =
          "Job "
              + job.getId()
              + " has a @JobMutex and is not run: its server does not use Soloist's"
              + " MutexPerformerFactory. Make the server on a thread whose context class loader"
              + " sees soloist-jobrunr";
      LOG.log(ERROR, message);
      // JobRunr swallows a filter's Exception, and would run the job.
      throw new LinkageError(message);
    }
  }

  static Optional<Locker> lockerOf(BackgroundJobServer server, Job job) {
    List<Locker> lockers = new Filters(server, job).lockers();
    if (lockers.size() > 1) {
      throw new IllegalStateException(
          server + " has JobMutexFilters with different lockers; install one");
    }
    return lockers.stream().findFirst();
  }

  /** JobRunr shows a server's filters only to a subclass. */
  private static final class Filters extends JobPerformingFilters {
    Filters(BackgroundJobServer server, Job job) {
      super(job, server.getJobFilters());
    }

    List<Locker> lockers() {
      return jobFilters().stream()
          .filter(JobMutexFilter.class::isInstance)
          .map(filter -> ((JobMutexFilter) filter).locker)
          .distinct()
          .toList();
    }
  }
}
