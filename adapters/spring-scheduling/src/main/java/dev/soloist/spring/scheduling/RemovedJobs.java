package dev.soloist.spring.scheduling;

import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.spi.Settings;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TaskScheduler;

/**
 * Retires the jobs that this replica has removed, so that they do not become overdue.
 *
 * <p>A job that another replica still has is not asked about again. That replica may be meant to
 * keep it, and retiring it during a restart there would drop the firings that it is owed.
 */
final class RemovedJobs {
  private static final Logger LOG = System.getLogger(DynamicJobs.class.getName());

  /** Lets a declaration that is under way reach the store first, or it would revive the job. */
  private static final Duration DELAY = Duration.ofSeconds(5);

  private static final Duration AFTER_FAILURE = Duration.ofSeconds(20);

  private final Locker locker;
  private final TaskScheduler scheduler;
  private final Map<String, Removal> pending = new ConcurrentHashMap<>();

  // Guarded by this.
  private @Nullable ScheduledFuture<?> next;
  private boolean closed;

  /** Its monitor is held while the store is asked. */
  private static final class Removal {
    final Instant due;

    Removal(Instant due) {
      this.due = due;
    }
  }

  RemovedJobs(Locker locker, TaskScheduler scheduler) {
    this.locker = locker;
    this.scheduler = scheduler;
  }

  /** Returns at once, also while the store is down. */
  void retire(String job) {
    pending.put(job, new Removal(now().plus(DELAY)));
    sweepAfter(DELAY);
  }

  /** Calls a job's retirement off, or waits for it to end. Returns whether one was pending. */
  boolean keep(String job) {
    Removal removal = pending.get(job);
    if (removal == null) {
      return false;
    }
    synchronized (removal) {
      return pending.remove(job, removal);
    }
  }

  /** Retires what is left, without further delay. */
  void close() {
    synchronized (this) {
      closed = true;
      if (next != null) {
        next.cancel(false);
      }
    }
    retireDueBy(Instant.MAX, "Use LockAdmin.forget, or they will be overdue");
  }

  private synchronized void sweepAfter(Duration delay) {
    if (closed || next != null || pending.isEmpty()) {
      return;
    }
    try {
      // With a trigger, since a router does not tell its scheduler's clock.
      next =
          scheduler.schedule(
              SingletonTask.everyReplica(this::sweep),
              asked ->
                  asked.lastScheduledExecution() == null
                      ? asked.getClock().instant().plus(delay)
                      : null);
    } catch (RejectedExecutionException e) {
      LOG.log(Level.DEBUG, "Removed jobs are retired when the context closes", e);
    }
  }

  private void sweep() {
    boolean answered = false;
    try {
      answered = retireDueBy(now(), "It will be tried again");
    } finally {
      synchronized (this) {
        next = null;
        sweepAfter(answered ? DELAY : AFTER_FAILURE);
      }
    }
  }

  /** Returns false if the store failed. */
  private boolean retireDueBy(Instant time, String otherwise) {
    for (Map.Entry<String, Removal> each : pending.entrySet()) {
      try {
        if (!each.getValue().due.isAfter(time)) {
          forget(each.getKey(), each.getValue());
        }
      } catch (LockStoreException e) {
        LOG.log(
            Level.WARNING,
            "%d removed jobs, such as %s, are not retired yet. %s"
                .formatted(pending.size(), Settings.quote(each.getKey()), otherwise),
            e);
        return false;
      }
    }
    return true;
  }

  private void forget(String job, Removal removal) {
    synchronized (removal) {
      try {
        if (removal.equals(pending.get(job)) && locker.admin().forget(job)) {
          LOG.log(Level.INFO, "Job " + Settings.quote(job) + " is retired");
        }
      } catch (IllegalArgumentException e) {
        LOG.log(Level.DEBUG, () -> "Job " + Settings.quote(job) + " was never declared", e);
      }
      pending.remove(job, removal);
    }
  }

  private Instant now() {
    return locker.jobs().clock().instant();
  }
}
