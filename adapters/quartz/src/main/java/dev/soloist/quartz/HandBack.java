package dev.soloist.quartz;

import static java.lang.System.Logger.Level.DEBUG;
import static java.lang.System.Logger.Level.ERROR;
import static java.lang.System.Logger.Level.WARNING;
import static org.quartz.SimpleScheduleBuilder.simpleSchedule;

import dev.soloist.Firing;
import dev.soloist.spi.Settings;
import java.time.Instant;
import java.util.Date;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.quartz.JobDataMap;
import org.quartz.JobExecutionContext;
import org.quartz.ObjectAlreadyExistsException;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;
import org.quartz.TriggerKey;

/** Gives a vetoed firing to Quartz again, as a one-shot trigger that carries its identity. */
final class HandBack {
  private static final System.Logger LOG = System.getLogger(SingletonJobListener.class.getName());
  private static final String GROUP = "SOLOIST";
  private static final int LONGEST_PAUSE_SECONDS = 10;

  // Outside the "soloist." options, and text, which every job store can keep.
  private static final String TIME = "SOLOIST_FIRING_TIME";
  private static final String SCHEDULE = "SOLOIST_FIRING_SCHEDULE";
  private static final String PAUSE = "SOLOIST_PAUSE_SECONDS";
  private static final String START = "SOLOIST_TRIGGER_START";
  private static final String ONE_OFF = "SOLOIST_ONE_OFF";
  private static final String NEW_WORK = "SOLOIST_NEW_WORK";
  private static final Set<String> NOTES = Set.of(TIME, SCHEDULE, PAUSE, START, ONE_OFF, NEW_WORK);

  private final JobExecutionContext context;
  private final Consumer<TriggerKey> onWaiting;

  /** What an earlier hand-back left in the trigger; empty if there was none. */
  private final JobDataMap notes;

  private volatile @Nullable Firing firing;
  private volatile boolean newWork;

  /** Starts with what the trigger carries, so that work whose settings are wrong is kept too. */
  HandBack(JobExecutionContext context, Consumer<TriggerKey> onWaiting) {
    this.context = context;
    this.onWaiting = onWaiting;
    this.notes = notesOf(context.getTrigger());
    this.firing = firingOf(context.getTrigger());
    this.newWork = notes.containsKey(NEW_WORK);
  }

  /** A trigger that an application built from a handed-back one has its data, but not its start. */
  private static JobDataMap notesOf(Trigger trigger) {
    JobDataMap data = trigger.getJobDataMap();
    boolean handedBack =
        data.containsKey(START)
            ? trigger.getStartTime().toInstant().toString().equals(data.get(START))
            : trigger.getKey().getGroup().equals(GROUP);
    return handedBack ? data : new JobDataMap();
  }

  static boolean isNote(String key) {
    return NOTES.contains(key);
  }

  /** Returns the firing that a handed-back trigger carries, or null for any other trigger. */
  static @Nullable Firing firingOf(Trigger trigger) {
    JobDataMap notes = notesOf(trigger);
    return notes.containsKey(TIME)
        ? Firing.at(Instant.parse(notes.getString(TIME)), notes.getString(SCHEDULE))
        : null;
  }

  void identify(Firing firing) {
    this.firing = firing;
  }

  /** Returns whether this is work of its own, and not a tick of a repeating trigger. */
  boolean isOneOff() {
    return isOnlyFiring()
        && (!notes.containsKey(TIME)
            || notes.containsKey(ONE_OFF)
            || Firings.ONCE.equals(notes.get(SCHEDULE)));
  }

  private boolean isOnlyFiring() {
    return context.isRecovering()
        || (context.getPreviousFireTime() == null && context.getNextFireTime() == null);
  }

  /** See {@link OneShots.OneShot#isNewWork}; what was true at the first try stays true. */
  boolean isNewWork() {
    return newWork;
  }

  void noteNewWork() {
    newWork = true;
  }

  /** Has the firing offered again now. A job store may block, so another thread does it. */
  void rerun() {
    Trigger trigger = trigger(newKey(), context.getScheduledFireTime(), 0);
    var unused = CompletableFuture.runAsync(() -> schedule(trigger));
  }

  /** Retries if the trigger has no other firing, since a veto uses it up. */
  void retryIfOnlyFiring(String reason) {
    if (isOnlyFiring()) {
      retry(reason);
    }
  }

  /** Has the firing offered again after a pause. Call this before the veto is returned. */
  void retry(String reason) {
    int lastPause = notes.containsKey(PAUSE) ? notes.getIntValue(PAUSE) : 0;
    int pause = Math.min(Math.max(1, 2 * lastPause), LONGEST_PAUSE_SECONDS);
    // Spread, or a backlog would come back all at once.
    Instant start =
        Instant.now().plusMillis(ThreadLocalRandom.current().nextLong(pause * 500L, pause * 1000L));
    // Under its own key the application can still find and cancel it.
    TriggerKey key = isOnlyFiring() ? context.getTrigger().getKey() : newKey();
    if (schedule(trigger(key, Date.from(start), pause))) {
      LOG.log(
          lastPause == 0 ? WARNING : DEBUG,
          () -> this + " is tried again until it can run, because " + reason);
    }
  }

  private TriggerKey newKey() {
    return new TriggerKey(UUID.randomUUID().toString(), GROUP);
  }

  private boolean schedule(Trigger trigger) {
    try {
      onWaiting.accept(store(context.getScheduler(), trigger));
      return true;
    } catch (SchedulerException | RuntimeException e) {
      LOG.log(ERROR, this + " will not run on this replica: Quartz refused its trigger", e);
      return false;
    }
  }

  /** Quartz keeps a trigger that was replaced while it fired. */
  private TriggerKey store(Scheduler scheduler, Trigger trigger) throws SchedulerException {
    Trigger stored = scheduler.getTrigger(trigger.getKey());
    if (stored != null && stored.getNextFireTime() != null) {
      // The application has given the key to other work meanwhile.
      return store(scheduler, trigger.getTriggerBuilder().withIdentity(newKey()).build());
    }
    if (stored == null || scheduler.rescheduleJob(trigger.getKey(), trigger) == null) {
      add(scheduler, trigger);
    }
    return trigger.getKey();
  }

  private void add(Scheduler scheduler, Trigger trigger) throws SchedulerException {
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

  private Trigger trigger(TriggerKey key, Date start, int pause) {
    JobDataMap data = new JobDataMap(context.getTrigger().getJobDataMap());
    NOTES.forEach(data::remove);
    data.put(START, start.toInstant().toString());
    data.put(PAUSE, Integer.toString(pause));
    Firing known = firing;
    if (known != null && known.time().isPresent()) {
      data.put(SCHEDULE, known.schedule());
      data.put(TIME, known.time().get().toString());
    }
    if (isOneOff()) {
      data.put(ONE_OFF, "true");
    }
    if (newWork) {
      data.put(NEW_WORK, "true");
    }
    return TriggerBuilder.newTrigger()
        .withIdentity(key)
        .withDescription(context.getTrigger().getDescription())
        .forJob(context.getJobDetail())
        .withPriority(context.getTrigger().getPriority())
        .usingJobData(data)
        .startAt(start)
        .withSchedule(simpleSchedule().withMisfireHandlingInstructionIgnoreMisfires())
        .build();
  }

  @Override
  public String toString() {
    return "Quartz job "
        + Settings.quote(context.getJobDetail().getKey().toString())
        + (firing == null ? "" : " (" + firing + ")");
  }
}
