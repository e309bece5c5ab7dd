package dev.soloist.jobrunr;

import static java.lang.System.Logger.Level.WARNING;

import dev.soloist.Lease;
import dev.soloist.LockBusyException;
import dev.soloist.LockException;
import dev.soloist.LockLostException;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import org.jobrunr.jobs.Job;
import org.jobrunr.jobs.states.StateName;
import org.jobrunr.server.BackgroundJobPerformer;
import org.jobrunr.server.BackgroundJobServer;
import org.jspecify.annotations.Nullable;

/** Runs one job under its mutex, or puts it back. What it throws, JobRunr records as a failure. */
final class MutexPerformer extends BackgroundJobPerformer {
  private static final System.Logger LOG = System.getLogger(JobMutexFilter.class.getName());

  private final BackgroundJobServer server;
  private final Job job;
  private final Implementations implementations;
  private final Deferrals deferrals;
  private Lease.@Nullable Scope scope;

  MutexPerformer(BackgroundJobServer server, Job job, Implementations implementations) {
    super(server, job);
    this.server = server;
    this.job = job;
    this.implementations = implementations;
    this.deferrals = new Deferrals(server);
  }

  @Override
  protected void performJob() throws Exception {
    JobTarget declared = JobTarget.declaredBy(job.getJobDetails());
    JobMutex annotation =
        declared == null ? null : implementations.annotationOf(declared, job, server);
    if (annotation == null) {
      super.performJob();
      return;
    }
    Locker locker = JobMutexFilter.lockerOf(server, job).orElseThrow(this::notInstalled);
    Mutex mutex = Mutex.of(annotation);
    String name = mutex.name().fill(job.getJobDetails());
    RunningJobs running = RunningJobs.of(server);
    if (!running.enter(locker.jobs().drainTimeout())) {
      deferrals.untilNextPoll(job, name);
      return;
    }
    try {
      performOrPutBack(locker, name, mutex);
    } finally {
      running.leave();
    }
  }

  private void performOrPutBack(Locker locker, String name, Mutex mutex) throws Exception {
    Lease granted;
    try {
      granted = locker.acquire(name, mutex.options());
    } catch (LockBusyException busy) {
      deferrals.untilReleased(job, name);
      // A holder that released just now has looked for waiting jobs too early to see this one. A
      // lock with no holder on record always looks free, and waking for that would spin.
      if (busy.holder().isPresent() && isFree(locker, name)) {
        deferrals.wakeOne(name);
      }
      return;
    } catch (LockException e) {
      // The locker reports a failure of the store itself.
      if (!(e instanceof LockStoreException)) {
        LOG.log(WARNING, "Job " + job.getId() + " is put back: " + e.getMessage());
      }
      deferrals.untilNextPoll(job, name);
      return;
    }
    try (Lease lease = granted) {
      performUnder(lease);
    } finally {
      deferrals.wakeOne(name);
    }
  }

  private void performUnder(Lease lease) throws Exception {
    try (Lease.Scope entered = lease.enter()) {
      scope = entered;
      if (lease.isHeld()) {
        super.performJob();
        return;
      }
    } catch (Exception e) {
      if (!lease.isLost() || job.hasState(StateName.DELETED)) {
        throw e;
      }
      // Not as the cause: JobRunr takes an interrupt there for a stop of the server.
      LockLostException lost = new LockLostException(lease.name(), "it was lost while the job ran");
      lost.addSuppressed(e);
      throw lost;
    }
    // Outside the scope, where the loss cannot interrupt the save and so cost a retry.
    deferrals.untilNextPoll(job, lease.name());
  }

  /** A loss must not interrupt the saving of a finished job, or JobRunr would run it again. */
  @Override
  protected void saveAndRunStateRelatedJobFilters(Job changed) {
    if (scope != null && changed.hasState(StateName.SUCCEEDED)) {
      scope.close();
    }
    super.saveAndRunStateRelatedJobFilters(changed);
  }

  private static boolean isFree(Locker locker, String name) {
    try {
      return locker.admin().inspect(name).holders().isEmpty();
    } catch (LockException e) {
      // The job is safely scheduled, and a poll brings it back.
      return false;
    }
  }

  private IllegalStateException notInstalled() {
    return new IllegalStateException(
        job.getJobSignature()
            + " has a @JobMutex, but this server has no locker. Add"
            + " .withJobFilter(new JobMutexFilter(locker)) to JobRunr.configure(), or call"
            + " JobMutexFilter.install(server, locker)");
  }
}
