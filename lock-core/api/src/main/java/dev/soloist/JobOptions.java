package dev.soloist;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.soloist.spi.Settings;
import java.time.Duration;

/**
 * How to guard a job. Immutable. The lease, the hold limits and the choice about interrupts come
 * from the locker's defaults where they are not set.
 */
public final class JobOptions {
  private static final JobOptions NOTHING_SET = new JobOptions(OptionValues.NONE);

  private final OptionValues values;

  private JobOptions(OptionValues values) {
    this.values = values;
  }

  /** Returns options with nothing set: at most once, no overlap, interrupted on loss. */
  public static JobOptions defaults() {
    return NOTHING_SET;
  }

  /** See {@link LockOptions#withLease}. */
  public JobOptions withLease(Duration lease) {
    return new JobOptions(values.withLease(lease));
  }

  /** See {@link LockOptions#withMinHold}. */
  public JobOptions withMinHold(Duration minHold) {
    return new JobOptions(values.withMinHold(minHold));
  }

  /** See {@link LockOptions#withMaxHold}. */
  public JobOptions withMaxHold(Duration maxHold) {
    return new JobOptions(values.withMaxHold(maxHold));
  }

  /** Sets what a firing does while an earlier run goes on. */
  public JobOptions withOverlap(Overlap overlap) {
    requireNonNull(overlap, "overlap");
    return new JobOptions(values.edit(copy -> copy.overlap = overlap));
  }

  /** Sets how long a firing waits for an earlier run. Implies {@link Overlap#WAIT}. */
  public JobOptions withWait(Duration wait) {
    return new JobOptions(values.withWait(wait));
  }

  /** Lets this many runs overlap. Each firing still runs once. */
  public JobOptions withPermits(int permits) {
    return new JobOptions(values.withMode(LockMode.permits(permits)));
  }

  /** Sets whether a loss interrupts the job's thread. Default: true. */
  public JobOptions withInterruptOnLoss(boolean interrupt) {
    return new JobOptions(values.edit(copy -> copy.interruptOnLoss = interrupt));
  }

  /**
   * Has another replica repeat a firing whose holder vanished before it recorded an outcome. The
   * job must then be safe to run twice.
   *
   * @param maxAttempts the most runs of one firing, the first included; 1 (the default) is off
   */
  public JobOptions withMaxAttempts(int maxAttempts) {
    if (maxAttempts < 1) {
      throw new IllegalArgumentException("maxAttempts must be at least 1, but is " + maxAttempts);
    }
    return new JobOptions(values.edit(copy -> copy.maxAttempts = maxAttempts));
  }

  /** Sets how far ahead of the store's clock a firing may be. Default: 5 minutes. */
  public JobOptions withMaxClockSkew(Duration skew) {
    return new JobOptions(
        values.edit(copy -> copy.maxClockSkew = Settings.positive("maxClockSkew", skew)));
  }

  /**
   * Sets an option from text, as found in an annotation or a properties file. Blank text changes
   * nothing.
   *
   * @param option {@code lease}, {@code minHold}, {@code maxHold}, {@code overlap}, {@code wait},
   *     {@code permits}, {@code interruptOnLoss}, {@code maxAttempts} or {@code maxClockSkew}, in
   *     any letter case, with or without hyphens
   * @throws IllegalArgumentException if the option is unknown, or the text does not fit it
   */
  public JobOptions with(String option, String text) {
    if (text.isBlank()) {
      return this;
    }
    return switch (Settings.canonical(option)) {
      case "lease" -> withLease(Settings.duration(option, text));
      case "minhold" -> withMinHold(Settings.duration(option, text));
      case "maxhold" -> withMaxHold(Settings.duration(option, text));
      case "overlap" -> withOverlap(Settings.choice(option, text, Overlap.class));
      case "wait" -> withWait(Settings.duration(option, text));
      case "permits" -> withPermits(Settings.integer(option, text));
      case "interruptonloss" -> withInterruptOnLoss(Settings.bool(option, text));
      case "maxattempts" -> withMaxAttempts(Settings.integer(option, text));
      case "maxclockskew" -> withMaxClockSkew(Settings.duration(option, text));
      default ->
          throw new IllegalArgumentException(
              "Unknown job option "
                  + Settings.quote(option)
                  + "; use lease, minHold, maxHold, overlap, wait, permits, interruptOnLoss,"
                  + " maxAttempts or maxClockSkew");
    };
  }

  /** Returns these options, with those that are not set taken from the fallback. */
  public JobOptions orElse(JobOptions fallback) {
    return new JobOptions(values.over(fallback.values));
  }

  /** Checks the options against each other, and turns them into the terms of the job's lock. */
  OptionValues resolve(OptionValues lockerDefaults) {
    OptionValues inherited = new OptionValues();
    inherited.lease = lockerDefaults.lease;
    inherited.minHold = lockerDefaults.minHold;
    inherited.maxHold = lockerDefaults.maxHold;
    inherited.interruptOnLoss = requireNonNullElse(lockerDefaults.interruptOnLoss, true);
    OptionValues terms = values.over(inherited);
    OptionValues.checkHoldLimits(terms.minHold(), terms.maxHold());
    if (terms.overlap == Overlap.WAIT && terms.waitTime().isZero()) {
      throw new IllegalArgumentException("overlap WAIT needs a bound: set wait, such as 30s");
    }
    if (terms.overlap == Overlap.SKIP) {
      terms.wait = null;
    }
    if (terms.overlap == Overlap.ALLOW && terms.mode == null) {
      terms.mode = LockMode.SHARED;
    }
    return terms;
  }

  @Override
  public String toString() {
    return "JobOptions" + values;
  }
}
