package dev.soloist.internal.job;

import static java.util.Objects.requireNonNull;

import dev.soloist.Firing;
import dev.soloist.JobGuard;
import dev.soloist.JobOptions;
import dev.soloist.JobResult;
import dev.soloist.JobRun;
import dev.soloist.JobTask;
import dev.soloist.LockEvent;
import dev.soloist.LockStoreException;
import dev.soloist.SkipReason;
import dev.soloist.internal.acquire.Acquirer;
import dev.soloist.internal.acquire.Acquisition;
import dev.soloist.internal.acquire.Answer;
import dev.soloist.internal.acquire.Purpose;
import dev.soloist.internal.bridge.ApiBridge;
import dev.soloist.internal.lease.StoreLease;
import dev.soloist.internal.options.JobSettings;
import dev.soloist.internal.options.LockSettings;
import dev.soloist.internal.support.Log;
import dev.soloist.internal.support.Threads;
import dev.soloist.internal.time.Timeline;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.time.Clock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Contends for firings, and turns the store's answers into runs and skips. */
public final class DefaultJobGuard implements JobGuard {
  private final Acquirer acquirer;
  private final Clock clock;
  private final LockSettings lockerDefaults;
  private final Duration drainTimeout;
  private final CrashedRunWatcher watcher;
  private final FormerIdentities formerIdentities;
  private final Skips skips;

  public DefaultJobGuard(
      Acquirer acquirer,
      LockStore store,
      Clock clock,
      Timeline timeline,
      LockSettings lockerDefaults,
      Duration drainTimeout) {
    this.acquirer = acquirer;
    this.clock = clock;
    this.lockerDefaults = lockerDefaults;
    this.drainTimeout = drainTimeout;
    this.watcher = new CrashedRunWatcher(store, timeline, acquirer::isOpen);
    this.formerIdentities = new FormerIdentities(acquirer, store);
    this.skips = new Skips(clock);
  }

  @Override
  public <E extends Throwable> JobResult run(
      String name, Firing firing, JobOptions options, JobTask<E> task) throws E {
    requireNonNull(task, "task");
    Runnable rerun =
        () -> Threads.daemon("rerun", () -> rerun(name, firing, options, task)).start();
    return begin(name, firing, options, rerun).execute(task);
  }

  private void rerun(String name, Firing firing, JobOptions options, JobTask<?> task) {
    try {
      run(name, firing, options, task);
    } catch (Throwable e) {
      Log.LOG.log(
          Level.ERROR, "The rerun of job " + Settings.quote(name) + " (" + firing + ") failed", e);
    }
  }

  @Override
  public JobRun begin(String name, Firing firing, JobOptions options) {
    if (resolve(name, options).maxAttempts() > 1) {
      throw new IllegalArgumentException(
          "Rerun on crash needs a way to start the job again: pass a rerun callback");
    }
    return begin(name, firing, options, () -> {});
  }

  @Override
  public JobRun begin(String name, Firing firing, JobOptions options, Runnable rerun) {
    requireNonNull(firing, "firing");
    requireNonNull(rerun, "rerun");
    return new Contest(new JobFiring(name, firing, resolve(name, options)), rerun).run();
  }

  @Override
  public void validate(String name, JobOptions options) {
    resolve(name, options);
  }

  private JobSettings resolve(String name, JobOptions options) {
    Settings.name("job name", name);
    return ApiBridge.get().settings(options).resolve(lockerDefaults);
  }

  @Override
  public Clock clock() {
    return clock;
  }

  @Override
  public Duration drainTimeout() {
    return drainTimeout;
  }

  private static boolean isBusyWithAStandIn(Answer answer) {
    return answer instanceof Answer.Refused refused
        && refused.result() instanceof AcquireResult.Busy busy
        && busy.holder() != null
        && Purpose.isStandIn(busy.holder().id());
  }

  /** This replica's one try at a firing. */
  private final class Contest {
    private final JobFiring job;
    private final Runnable rerun;
    private final boolean isRerun;
    private final Acquisition acquisition;

    Contest(JobFiring job, Runnable rerun) {
      this.job = job;
      this.rerun = rerun;
      this.isRerun = watcher.takeCall(job);
      this.acquisition =
          acquirer.request(
              job.name(), job.options().lock(), job.firing(), job.claim(), Purpose.WORK);
    }

    JobRun run() {
      try {
        return claim();
      } catch (LockStoreException e) {
        // Others may have been refused because of a claim that is now undone, and nothing else
        // would bring this replica back to a crashed firing.
        if (isRerun || acquisition.mayHaveClaimed()) {
          watcher.watchAfterFailure(job, rerun);
        }
        throw e;
      }
    }

    private JobRun claim() {
      JobFiring formerSchedule = job.underFormerSchedule().orElse(null);
      StoreLease standIn = null;
      if (formerSchedule != null) {
        FormerIdentities.Result former;
        try {
          former = formerIdentities.claimSchedule(formerSchedule, false);
        } catch (RuntimeException | Error e) {
          acquisition.reportFailure(e);
          throw e;
        }
        if (former.refusal() != null) {
          return refused(formerSchedule, former.refusal());
        }
        standIn = former.lease();
      }
      Answer answer = claimOwn(standIn);
      if (!(answer instanceof Answer.Got got)) {
        return refused(job, answer);
      }
      job.id().ifPresent(skips::noteClaimed);
      GrantedRun run =
          GrantedRun.under(
              got.lease(),
              job.options().maxAttempts() > 1,
              acquirer::isOpen,
              () -> job.id().ifPresent(skips::noteGivenBack));
      if (standIn != null) {
        run.alsoSettle(standIn);
      }
      JobRun answered = confirm(run);
      if (answered.skipped().isEmpty() && run.attempt() > 1) {
        Log.LOG.log(
            Level.WARNING, got.lease() + " is repeated after a crash: attempt " + run.attempt());
      }
      return answered;
    }

    /** Without a grant, the stand-in is given back, unless another replica has the firing. */
    private Answer claimOwn(@Nullable StoreLease standIn) {
      Answer answer = null;
      try {
        answer = acquisition.run();
        return answer;
      } finally {
        if (standIn != null && !(answer instanceof Answer.Got)) {
          FormerIdentities.settle(
              standIn, answer == null || !FormerIdentities.isRefusedByARun(answer));
        }
      }
    }

    /** After the job's own claim, so that the replicas that lose it pay nothing more. */
    private JobRun confirm(GrantedRun run) {
      try {
        Skips.Skip skip = recheckSchedule(job);
        if (skip == null) {
          skip = job.underFormerName().map(former -> holdName(former, run)).orElse(null);
        }
        if (skip == null) {
          return run;
        }
        run.skip(skip);
        return new SkippedRun(skip.result());
      } catch (RuntimeException | Error e) {
        run.abort(e);
        throw e;
      }
    }

    private Skips.@Nullable Skip holdName(JobFiring former, GrantedRun run) {
      JobFiring formerSchedule = former.underFormerSchedule().orElse(null);
      if (formerSchedule != null) {
        FormerIdentities.Result claimed = formerIdentities.claimSchedule(formerSchedule, true);
        if (claimed.refusal() != null) {
          return explainAndWatch(formerSchedule, claimed.refusal());
        }
        if (claimed.lease() != null) {
          run.alsoSettle(claimed.lease());
        }
      }
      FormerIdentities.Result held = formerIdentities.holdName(former, run.attempt() > 1);
      if (held.refusal() != null) {
        return explainAndWatch(former, held.refusal());
      }
      run.alsoHold(requireNonNull(held.lease()));
      return recheckSchedule(former);
    }

    private Skips.@Nullable Skip recheckSchedule(JobFiring named) {
      JobFiring former = named.underFormerSchedule().orElse(null);
      Answer refusal = former == null ? null : formerIdentities.recheckSchedule(former);
      return former == null || refusal == null ? null : explainAndWatch(former, refusal);
    }

    private JobRun refused(JobFiring asked, Answer answer) {
      Skips.Skip skip = explainAndWatch(asked, answer);
      acquisition.report(skip.level(), LockEvent.Type.SKIPPED, skip.result());
      return new SkippedRun(skip.result());
    }

    /** Watches before the event, on which a test may move its manual clock past the first look. */
    private Skips.Skip explainAndWatch(JobFiring asked, Answer answer) {
      String where =
          asked.name().equals(job.name())
              ? ""
              : " under its former name " + Settings.quote(asked.name());
      Skips.Skip skip = skips.explain(asked, answer, where);
      SkipReason reason = skip.result().skipReason().orElseThrow();
      if (reason == SkipReason.ALREADY_RUN || reason == SkipReason.BUSY) {
        // How a stand-in ends says nothing of this job's own run.
        JobFiring stored = isBusyWithAStandIn(answer) ? job : asked;
        watcher.watch(job, stored, isRerun || reason == SkipReason.ALREADY_RUN, rerun);
      }
      return skip;
    }
  }
}
