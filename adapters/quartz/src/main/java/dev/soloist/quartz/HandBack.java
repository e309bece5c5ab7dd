package dev.soloist.quartz;

import static java.lang.System.Logger.Level.ERROR;
import static java.lang.System.Logger.Level.WARNING;
import static org.quartz.SimpleScheduleBuilder.simpleSchedule;

import dev.soloist.Firing;
import dev.soloist.spi.Settings;
import java.time.Instant;
import java.util.Date;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.quartz.JobDataMap;
import org.quartz.JobExecutionContext;
import org.quartz.ObjectAlreadyExistsException;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;

/** Gives a vetoed firing to Quartz again, as a one-shot trigger that carries its identity. */
final class HandBack {
  private static final System.Logger LOG = System.getLogger(SingletonJobListener.class.getName());
  private static final String GROUP = "SOLOIST";
  private static final int LONGEST_PAUSE_SECONDS = 30;

  // Outside the "soloist." options, and text, which every job store can keep.
  private static final String TIME = "SOLOIST_FIRING_TIME";
  private static final String SCHEDULE = "SOLOIST_FIRING_SCHEDULE";
  private static final String PAUSE = "SOLOIST_PAUSE_SECONDS";

  private final JobExecutionContext context;
  private final String name;
  private final Firing firing;

  HandBack(JobExecutionContext context, String name, Firing firing) {
    this.context = context;
    this.name = name;
    this.firing = firing;
  }

  /** Returns the firing that a handed-back trigger carries, or null for any other trigger. */
  static @Nullable Firing firingOf(Trigger trigger) {
    JobDataMap data = trigger.getJobDataMap();
    return trigger.getKey().getGroup().equals(GROUP) && data.containsKey(TIME)
        ? Firing.at(Instant.parse(data.getString(TIME)), data.getString(SCHEDULE))
        : null;
  }

  /** Has the firing offered again now. A job store may block, so another thread does it. */
  void rerun() {
    var unused = CompletableFuture.runAsync(() -> schedule(context.getScheduledFireTime(), 0));
  }

  /**
   * Has the firing offered again after a pause if its trigger has no other, since a veto uses it
   * up. Whoever fires a job by hand can do so again, and would be surprised by a late run.
   */
  void retryIfOnlyFiring(String reason) {
    Trigger trigger = context.getTrigger();
    if (context.getPreviousFireTime() != null
        || context.getNextFireTime() != null
        || Firings.isManual(trigger)) {
      return;
    }
    JobDataMap data = trigger.getJobDataMap();
    int lastPause = data.containsKey(PAUSE) ? data.getIntValue(PAUSE) : 0;
    int pause = Math.min(Math.max(1, 2 * lastPause), LONGEST_PAUSE_SECONDS);
    LOG.log(WARNING, () -> this + " is tried again in " + pause + " s, because " + reason);
    schedule(Date.from(Instant.now().plusSeconds(pause)), pause);
  }

  private void schedule(Date start, int pause) {
    Scheduler scheduler = context.getScheduler();
    try {
      if (!scheduler.isShutdown()) {
        schedule(scheduler, trigger(start, pause));
      }
    } catch (SchedulerException | RuntimeException e) {
      LOG.log(ERROR, this + " will not run on this replica: Quartz refused its trigger", e);
    }
  }

  private void schedule(Scheduler scheduler, Trigger trigger) throws SchedulerException {
    // Quartz drops a job with its last trigger. One that had more to come was deleted on purpose.
    if (context.getNextFireTime() == null && !scheduler.checkExists(trigger.getJobKey())) {
      try {
        scheduler.scheduleJob(context.getJobDetail(), trigger);
        return;
      } catch (ObjectAlreadyExistsException e) {
        // Another of its firings has just put the job back.
      }
    }
    scheduler.scheduleJob(trigger);
  }

  private Trigger trigger(Date start, int pause) {
    JobDataMap data = new JobDataMap(context.getTrigger().getJobDataMap());
    data.put(PAUSE, Integer.toString(pause));
    data.put(SCHEDULE, firing.schedule());
    firing.time().ifPresent(time -> data.put(TIME, time.toString()));
    // The group is what makes Quartz tell a job that it is recovering.
    String group = context.isRecovering() ? Scheduler.DEFAULT_RECOVERY_GROUP : GROUP;
    return TriggerBuilder.newTrigger()
        .withIdentity(UUID.randomUUID().toString(), group)
        .forJob(context.getJobDetail())
        .withPriority(context.getTrigger().getPriority())
        .usingJobData(data)
        .startAt(start)
        .withSchedule(simpleSchedule().withMisfireHandlingInstructionIgnoreMisfires())
        .build();
  }

  @Override
  public String toString() {
    return "Job " + Settings.quote(name) + " (" + firing + ")";
  }
}
