package dev.soloist.quartz;

import static java.lang.System.Logger.Level.ERROR;
import static java.util.Objects.requireNonNull;

import dev.soloist.Firing;
import dev.soloist.JobGuard;
import dev.soloist.JobOptions;
import dev.soloist.JobResult;
import dev.soloist.JobRun;
import dev.soloist.Lease;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.SkipReason;
import dev.soloist.spi.Settings;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.quartz.JobDetail;
import org.quartz.JobExecutionContext;
import org.quartz.JobExecutionException;
import org.quartz.JobKey;
import org.quartz.JobListener;
import org.quartz.ListenerManager;
import org.quartz.Matcher;
import org.quartz.Scheduler;
import org.quartz.SchedulerConfigException;
import org.quartz.SchedulerException;
import org.quartz.Trigger;
import org.quartz.Trigger.CompletedExecutionInstruction;
import org.quartz.TriggerKey;
import org.quartz.TriggerListener;
import org.quartz.core.JobExecutionProcessException;
import org.quartz.impl.matchers.EverythingMatcher;
import org.quartz.impl.matchers.GroupMatcher;
import org.quartz.listeners.SchedulerListenerSupport;

/**
 * Makes a scheduler's jobs run on one replica, once per firing, and vetoes them on the others. A
 * job reads its lease with {@link Lease#current}. If the store fails, or a job's settings are
 * wrong, the job is vetoed and the cause is logged.
 *
 * <p>A job is known by the name in its key, after {@code group.} unless the group is the default.
 * Its job data, or its trigger's, may set {@code soloist.name}, {@code soloist.schedule}, {@code
 * soloist.enabled}, and {@code soloist.} followed by any option of {@link JobOptions#with}.
 *
 * <p>The listener methods are for Quartz to call.
 */
public final class SingletonJobListener extends SchedulerListenerSupport
    implements JobListener, TriggerListener {
  private static final System.Logger LOG = System.getLogger(SingletonJobListener.class.getName());
  private static final String NAME = "soloist";

  /** Quartz makes all calls about one firing on the job's thread. */
  private static final ThreadLocal<Execution> CURRENT = new ThreadLocal<>();

  private final Scheduler scheduler;
  private final JobGuard guard;
  private final JobCatalog catalog;
  private final Firings firings = new Firings();
  private final Twins twins = new Twins();

  /** The running jobs, and one more until the scheduler shuts down. */
  private final AtomicInteger users = new AtomicInteger(1);

  private final CompletableFuture<Boolean> drained = new CompletableFuture<>();

  private SingletonJobListener(Scheduler scheduler, JobGuard guard, JobCatalog catalog) {
    this.scheduler = scheduler;
    this.guard = guard;
    this.catalog = catalog;
  }

  /** Guards all jobs of the scheduler; see {@link Builder#register}. */
  public static void register(Scheduler scheduler, Locker locker) throws SchedulerException {
    builder(locker).register(scheduler);
  }

  /** Starts a listener that guards chosen jobs, or has options set in code. */
  public static Builder builder(Locker locker) {
    return new Builder(JobGuard.of(locker));
  }

  /** Settings of a {@link SingletonJobListener}. Not safe to share. */
  public static final class Builder {
    private final JobGuard guard;
    private final Map<String, JobOptions> overrides = new HashMap<>();
    private Matcher<JobKey> matcher = EverythingMatcher.allJobs();
    private JobOptions defaults = JobOptions.defaults();
    private BiFunction<String, JobOptions, JobOptions> customizer = (name, options) -> options;

    private Builder(JobGuard guard) {
      this.guard = guard;
    }

    /** Guards only the jobs that match. The others run on every replica. Default: all jobs. */
    public Builder matching(Matcher<JobKey> matcher) {
      this.matcher = requireNonNull(matcher, "matcher");
      return this;
    }

    /** Sets the options that apply where neither {@link #job} nor the job data sets them. */
    public Builder defaults(JobOptions options) {
      this.defaults = requireNonNull(options, "options");
      return this;
    }

    /**
     * Sets options of one job, which win over its job data.
     *
     * @param name the job's name in the store, such as {@code billing} or {@code reports.daily}
     */
    public Builder job(String name, JobOptions options) {
      overrides.put(Settings.name("job name", name), requireNonNull(options, "options"));
      return this;
    }

    /**
     * Sets a function that has the last word on options. It gets a job's name in the store and the
     * options from all other sources, on any thread, when the job is scheduled and at each firing.
     */
    public Builder customizer(BiFunction<String, JobOptions, JobOptions> customizer) {
      this.customizer = requireNonNull(customizer, "customizer");
      return this;
    }

    /**
     * Adds the listener to the scheduler. Call this before the scheduler starts. The locker stays
     * the caller's to close, after the scheduler has shut down.
     *
     * @throws SchedulerConfigException if the scheduler has such a listener already, or a job that
     *     is already scheduled has wrong settings; the listener then stays, to veto that job
     */
    public void register(Scheduler scheduler) throws SchedulerException {
      SingletonJobListener listener = attach(scheduler);
      for (JobKey job : scheduler.getJobKeys(GroupMatcher.anyJobGroup())) {
        for (Trigger trigger : scheduler.getTriggersOfJob(job)) {
          listener.validate(trigger);
        }
      }
    }

    SingletonJobListener attach(Scheduler scheduler) throws SchedulerException {
      ListenerManager listeners = scheduler.getListenerManager();
      if (listeners.getTriggerListener(NAME) != null) {
        throw new SchedulerConfigException(
            "Soloist already guards the scheduler "
                + Settings.quote(scheduler.getSchedulerName())
                + "; register it once, in code or as a plug-in");
      }
      SingletonJobListener listener =
          new SingletonJobListener(
              scheduler,
              guard,
              new JobCatalog(matcher, defaults, Map.copyOf(overrides), customizer));
      // The role that takes leases comes last, when those that release them are in place.
      listeners.addSchedulerListener(listener);
      listeners.addJobListener(listener);
      listeners.addTriggerListener(listener);
      return listener;
    }
  }

  @Override
  public String getName() {
    return NAME;
  }

  @Override
  public boolean vetoJobExecution(Trigger trigger, JobExecutionContext context) {
    try {
      Execution earlier = CURRENT.get();
      if (earlier != null && earlier.isFor(context)) {
        // A refire goes on under the first try's lease, so that nobody gets in between.
        return !earlier.isHeld();
      }
      if (earlier != null) {
        CURRENT.remove();
        earlier.abandon();
      }
      JobCatalog.Entry job = catalog.find(context.getJobDetail(), trigger);
      return job != null && !contend(job, context);
    } catch (RuntimeException | Error e) {
      // Were this thrown, Quartz would leave a @DisallowConcurrentExecution job blocked for ever.
      LOG.log(ERROR, describe(trigger) + " is vetoed: " + e.getMessage(), e);
      return true;
    }
  }

  private boolean contend(JobCatalog.Entry job, JobExecutionContext context) {
    Firing firing = firings.of(context, job.scheduleId());
    twins.check(job.name(), firing, context.getTrigger());
    HandBack handBack = new HandBack(context, job.name(), firing);
    boolean won = false;
    users.incrementAndGet();
    try {
      JobRun run = guard.begin(job.name(), firing, job.options(), handBack::rerun);
      Optional<SkipReason> skipped = run.skipped().flatMap(JobResult::skipReason);
      if (skipped.isEmpty()) {
        CURRENT.set(new Execution(context, run, this::leave));
        won = true;
      } else if (skipped.get() == SkipReason.BUSY) {
        handBack.retryIfOnlyFiring("an earlier run holds its lock");
      }
    } catch (LockStoreException e) {
      // The locker has reported the failure itself.
      handBack.retryIfOnlyFiring("the store failed");
    } finally {
      if (!won) {
        leave();
      }
    }
    return won;
  }

  @Override
  public void jobExecutionVetoed(JobExecutionContext context) {
    stop(context);
  }

  @Override
  public void jobWasExecuted(JobExecutionContext context, @Nullable JobExecutionException failure) {
    current(context).ifPresent(execution -> execution.tried(failure));
    if (failure == null || !failure.refireImmediately()) {
      stop(context);
    }
  }

  @Override
  public void triggerComplete(
      Trigger trigger, JobExecutionContext context, CompletedExecutionInstruction instruction) {
    if (instruction != CompletedExecutionInstruction.RE_EXECUTE_JOB) {
      stop(context);
    }
  }

  /** When another listener throws, this is the only call that follows. */
  @Override
  public void schedulerError(String message, SchedulerException error) {
    if (error instanceof JobExecutionProcessException failure) {
      JobExecutionContext context = failure.getJobExecutionContext();
      // Only the wording tells a listener's exception from the job's. If it changes, the claim
      // stays.
      String text = String.valueOf(failure.getMessage());
      boolean fromListener = text.startsWith("JobListener ") || text.startsWith("TriggerListener ");
      if (!fromListener || context.getJobRunTime() >= 0) {
        current(context).ifPresent(execution -> execution.tried(failure));
      }
      stop(context);
    }
  }

  private static void stop(JobExecutionContext context) {
    current(context)
        .ifPresent(
            execution -> {
              CURRENT.remove();
              execution.stop();
            });
  }

  private static Optional<Execution> current(JobExecutionContext context) {
    return Optional.ofNullable(CURRENT.get()).filter(execution -> execution.isFor(context));
  }

  /** Reports wrong settings now, rather than at a first firing that may be a month away. */
  @Override
  public void jobScheduled(Trigger trigger) {
    try {
      validate(trigger);
    } catch (SchedulerException e) {
      LOG.log(ERROR, e.getMessage());
    }
  }

  private void validate(Trigger trigger) throws SchedulerException {
    JobDetail detail = scheduler.getJobDetail(trigger.getJobKey());
    try {
      JobCatalog.Entry job = detail == null ? null : catalog.find(detail, trigger);
      if (job != null) {
        guard.validate(job.name(), job.options());
      }
    } catch (IllegalArgumentException e) {
      throw new SchedulerConfigException(describe(trigger) + " cannot run: " + e.getMessage(), e);
    }
  }

  private static String describe(Trigger trigger) {
    return "Quartz job " + Settings.quote(trigger.getJobKey().toString());
  }

  @Override
  public void triggerMisfired(Trigger trigger) {
    firings.misfired(trigger);
  }

  @Override
  public void triggerFinalized(Trigger trigger) {
    firings.forget(trigger.getKey());
  }

  @Override
  public void jobUnscheduled(@Nullable TriggerKey trigger) {
    firings.forget(trigger);
  }

  @Override
  public void triggerFired(Trigger trigger, JobExecutionContext context) {}

  @Override
  public void jobToBeExecuted(JobExecutionContext context) {}

  /** Runs the action once no job is running: at once, or on the thread of the last one. */
  void afterLastJob(Runnable action) {
    var unused = drained.thenRun(action);
    leave();
  }

  private void leave() {
    if (users.decrementAndGet() == 0) {
      drained.complete(true);
    }
  }
}
