package dev.soloist;

import static java.util.Objects.requireNonNull;

import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.time.Clock;
import java.time.Instant;
import java.util.Optional;

/** The scheduling policy: what a store's answer means for a firing. */
final class EngineJobGuard implements JobGuard {
  private final Engine engine;
  private final OptionValues lockerDefaults;
  private final StandBy standBy;

  EngineJobGuard(Engine engine, OptionValues lockerDefaults) {
    this.engine = engine;
    this.lockerDefaults = lockerDefaults;
    this.standBy = new StandBy(engine);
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
      Events.LOG.log(
          Level.ERROR, "The rerun of job " + Settings.quote(name) + " (" + firing + ") failed", e);
    }
  }

  @Override
  public JobRun begin(String name, Firing firing, JobOptions options) {
    if (terms(name, options).maxAttempts() > 1) {
      throw new IllegalArgumentException(
          "Rerun on crash needs a way to start the job again: pass a rerun callback");
    }
    return begin(name, firing, options, () -> {});
  }

  @Override
  public JobRun begin(String name, Firing firing, JobOptions options, Runnable rerun) {
    requireNonNull(firing, "firing");
    requireNonNull(rerun, "rerun");
    OptionValues terms = terms(name, options);
    Acquisition acquisition = new Acquisition(engine, name, terms, firing, true);
    boolean isRerun = standBy.takeCall(name, firing);
    Acquisition.Answer answer;
    try {
      answer = acquisition.run();
    } catch (LockStoreException e) {
      if (isRerun) {
        // Nothing else would bring this replica back to the crashed firing.
        standBy.watch(name, firing, terms, rerun);
      }
      throw e;
    }
    if (answer instanceof Acquisition.Got got) {
      if (got.lease().attempt() > 1) {
        Events.LOG.log(
            Level.WARNING,
            got.lease() + " is repeated after a crash: attempt " + got.lease().attempt());
      }
      return new GrantedRun(got.lease());
    }
    JobResult skip =
        answer instanceof Acquisition.Refused refused
            ? explain(refused.result(), firing, terms)
            : JobResult.skipped(SkipReason.SHUTDOWN, "the locker is closed");
    SkipReason reason = skip.skipReason().orElseThrow();
    if (reason == SkipReason.ALREADY_RUN || reason == SkipReason.BUSY) {
      // Before the event, on which a test may move its manual clock past the first look.
      standBy.watch(name, firing, terms, rerun);
    }
    acquisition.report(level(reason, firing, answer), LockEvent.Type.SKIPPED, skip);
    return new SkippedRun(skip);
  }

  private JobResult explain(AcquireResult refusal, Firing firing, OptionValues terms) {
    if (refusal instanceof AcquireResult.AlreadyClaimed claimed) {
      Instant newest = claimed.newest();
      if (firing.time().equals(Optional.of(newest))) {
        return JobResult.skipped(SkipReason.ALREADY_RUN, "it was already claimed");
      }
      Instant now = engine.clock.instant();
      if (newest.isAfter(now.plus(terms.maxClockSkew()))) {
        return JobResult.skipped(
            SkipReason.CLOCK_SKEW,
            "the firing of "
                + newest
                + " is already claimed, but this replica's clock says "
                + now
                + ". Correct the wrong clock, and reset the job if the claim lies in the future.");
      }
      return JobResult.skipped(
          SkipReason.ALREADY_RUN,
          "the later firing of "
              + newest
              + " was already claimed, so this one may not have run anywhere. Check for a clock that is wrong or a replica that is late.");
    }
    if (refusal instanceof AcquireResult.TooFarAhead ahead) {
      return JobResult.skipped(
          SkipReason.CLOCK_SKEW,
          "it is more than "
              + terms.maxClockSkew()
              + " ahead of the store's clock, which says "
              + ahead.storeTime()
              + ". Correct the wrong clock.");
    }
    if (refusal instanceof AcquireResult.NotDue notDue) {
      return JobResult.notDue(notDue.remaining());
    }
    if (refusal instanceof AcquireResult.Busy busy) {
      return JobResult.skipped(
          SkipReason.BUSY, "its lock is " + LockBusyException.describe(busy.holder()));
    }
    return JobResult.skipped(SkipReason.PAUSED, "it is paused");
  }

  private static Level level(SkipReason reason, Firing firing, Acquisition.Answer answer) {
    return switch (reason) {
      case ALREADY_RUN -> isPassedOver(firing, answer) ? Level.WARNING : Level.DEBUG;
      case NOT_DUE -> Level.DEBUG;
      // Under a fixed delay, busy only means that another replica has the turn.
      case BUSY ->
          firing.time().isPresent() || firing.equals(Firing.manual()) ? Level.WARNING : Level.DEBUG;
      case PAUSED, SHUTDOWN -> Level.INFO;
      case CLOCK_SKEW -> Level.ERROR;
    };
  }

  private static boolean isPassedOver(Firing firing, Acquisition.Answer answer) {
    return answer instanceof Acquisition.Refused refused
        && refused.result() instanceof AcquireResult.AlreadyClaimed claimed
        && firing.time().filter(claimed.newest()::isAfter).isPresent();
  }

  @Override
  public void validate(String name, JobOptions options) {
    terms(name, options);
  }

  private OptionValues terms(String name, JobOptions options) {
    Settings.name("job name", name);
    return options.resolve(lockerDefaults);
  }

  @Override
  public Clock clock() {
    return engine.clock;
  }
}
