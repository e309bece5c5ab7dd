package dev.soloist;

import static java.util.Objects.requireNonNull;

import dev.soloist.internal.options.LockSettings;
import dev.soloist.spi.Settings;
import java.time.Duration;

/**
 * How to take a lock. Immutable. An option that is not set comes from the locker's {@linkplain
 * LockerBuilder#defaults defaults}, and failing that is as stated here.
 */
public final class LockOptions {
  private static final LockOptions NOTHING_SET = new LockOptions(LockSettings.NONE);

  final LockSettings values;

  private LockOptions(LockSettings values) {
    this.values = values;
  }

  /** Returns options with nothing set: exclusive, a renewed 30 s lease, and no waiting. */
  public static LockOptions defaults() {
    return NOTHING_SET;
  }

  /** Sets how long the lock outlives a crashed holder. It is renewed at a third. Default: 30 s. */
  public LockOptions withLease(Duration lease) {
    return new LockOptions(values.withLease(lease));
  }

  /** Sets how long to wait for a busy lock. Default: not at all. */
  public LockOptions withWait(Duration wait) {
    return new LockOptions(values.withWait(wait));
  }

  /** Keeps the name taken for this long after the grant, even past a release or a crash. */
  public LockOptions withMinHold(Duration minHold) {
    return new LockOptions(values.withMinHold(minHold));
  }

  /** Ends the lease, as a loss, this long after the grant, even if its work hangs. */
  public LockOptions withMaxHold(Duration maxHold) {
    return new LockOptions(values.withMaxHold(maxHold));
  }

  /** Sets whether the lease is renewed. If not, it is lost when it runs out. Default: true. */
  public LockOptions withAutoRenew(boolean autoRenew) {
    return new LockOptions(values.withAutoRenew(autoRenew));
  }

  /** Lets this many hold the name at once. All of them must ask for the same number. */
  public LockOptions withPermits(int permits) {
    return new LockOptions(values.withMode(LockMode.permits(permits)));
  }

  /** Takes the name as a reader: with other readers, and behind a waiting exclusive holder. */
  public LockOptions shared() {
    return new LockOptions(values.withMode(LockMode.SHARED));
  }

  /** Takes the name alone. The default. */
  public LockOptions exclusive() {
    return new LockOptions(values.withMode(LockMode.EXCLUSIVE));
  }

  /**
   * Lets the thread that took a reentrant lease take the name again. The inner lease shares the
   * outer one's grant and limits, and the lock is released when all of them are closed. An
   * exclusive holder may re-enter in any mode; other holders only in their own.
   */
  public LockOptions reentrant() {
    return withReentrant(true);
  }

  /**
   * Sets whether the lease is {@linkplain #reentrant reentrant}. Work that outlives the asking
   * thread's task should say false, whatever the locker's defaults are.
   */
  public LockOptions withReentrant(boolean reentrant) {
    return new LockOptions(values.withReentrant(reentrant));
  }

  /** Sets what a loss does to the result of the work. Default: {@link LossPolicy#THROW}. */
  public LockOptions withLossPolicy(LossPolicy policy) {
    requireNonNull(policy, "policy");
    return new LockOptions(values.withLossPolicy(policy));
  }

  /** Sets whether a loss interrupts the working thread. Default: only for jobs. */
  public LockOptions withInterruptOnLoss(boolean interrupt) {
    return new LockOptions(values.withInterruptOnLoss(interrupt));
  }

  /**
   * Sets a fixed label, such as {@code payment} for {@code payment-17}, under which metrics group
   * names that vary.
   */
  public LockOptions withLabel(String label) {
    Settings.name("label", label);
    return new LockOptions(values.withLabel(label));
  }

  @Override
  public String toString() {
    return "LockOptions" + values;
  }
}
