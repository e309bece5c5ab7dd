package dev.soloist.quartz;

import dev.soloist.Locker;
import dev.soloist.jobs.HistoryEntry;
import java.util.List;
import org.quartz.JobKey;
import org.quartz.SchedulerException;

/** Reads what the store's records say of the job. */
abstract class RegisteredFixture extends ClusterFixture {
  static final JobKey KEY = JobKey.jobKey(JOB);

  Locker newestLocker() {
    return replicas.get(replicas.size() - 1).locker;
  }

  private <T> List<T> history(Class<T> kind) {
    return newestLocker().admin().history(JOB).filter(kind::isInstance).map(kind::cast).toList();
  }

  /** Returns the attempts that have ended, the newest first. */
  List<HistoryEntry.Attempt> attempts() {
    return history(HistoryEntry.Attempt.class).stream()
        .filter(attempt -> attempt.endedAt().isPresent())
        .toList();
  }

  long missed() {
    return history(HistoryEntry.Missed.class).stream().mapToLong(HistoryEntry.Missed::count).sum();
  }

  void awaitAttempts(int count) {
    await(() -> attempts().size() >= count);
  }

  void awaitDeclared() {
    await(
        () ->
            newestLocker()
                .admin()
                .registered(JOB)
                .filter(job -> !job.schedules().isEmpty())
                .isPresent());
  }

  static void stop(Replica replica) throws SchedulerException {
    replica.scheduler.shutdown(true);
    replica.locker.close();
  }

  static void awaitNoLaunch(Replica replica) {
    await(
        () ->
            replica.scheduler.getTriggersOfJob(KEY).stream()
                .noneMatch(trigger -> trigger.getKey().getGroup().equals("SOLOIST")));
  }
}
