package dev.soloist.internal.options;

import static java.util.Objects.requireNonNullElse;

import dev.soloist.LockMode;
import dev.soloist.LockOptions;
import dev.soloist.LossPolicy;
import dev.soloist.spi.Settings;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The values behind {@link LockOptions}, where null means "not set". An instance is written only
 * before anything else can see it.
 */
public final class LockSettings {
  public static final LockSettings NONE = new LockSettings();
  private static final Duration DEFAULT_LEASE = Duration.ofSeconds(30);

  private @Nullable Duration lease;
  private @Nullable Duration wait;
  private @Nullable Duration minHold;
  private @Nullable Duration maxHold;
  private @Nullable LockMode mode;
  private @Nullable Boolean autoRenew;
  private @Nullable Boolean reentrant;
  private @Nullable LossPolicy lossPolicy;
  private @Nullable Boolean interruptOnLoss;
  private @Nullable String label;

  private LockSettings edit(Consumer<LockSettings> change) {
    LockSettings copy = over(NONE);
    change.accept(copy);
    return copy;
  }

  /** Returns these values, with the gaps filled from the base. */
  public LockSettings over(LockSettings base) {
    LockSettings merged = new LockSettings();
    merged.lease = either(lease, base.lease);
    merged.wait = either(wait, base.wait);
    merged.minHold = either(minHold, base.minHold);
    merged.maxHold = either(maxHold, base.maxHold);
    merged.mode = either(mode, base.mode);
    merged.autoRenew = either(autoRenew, base.autoRenew);
    merged.reentrant = either(reentrant, base.reentrant);
    merged.lossPolicy = either(lossPolicy, base.lossPolicy);
    merged.interruptOnLoss = either(interruptOnLoss, base.interruptOnLoss);
    merged.label = either(label, base.label);
    return merged;
  }

  public LockSettings withLease(Duration value) {
    return edit(copy -> copy.lease = Settings.positive("lease", value));
  }

  public LockSettings withWait(Duration value) {
    // "For ever" is a fair thing to ask of a wait, however the caller spells it.
    Duration capped = value.compareTo(Settings.FOREVER) > 0 ? Settings.FOREVER : value;
    return edit(copy -> copy.wait = Settings.notNegative("wait", capped));
  }

  public LockSettings withMinHold(Duration value) {
    return edit(copy -> copy.minHold = Settings.notNegative("minHold", value));
  }

  public LockSettings withMaxHold(Duration value) {
    return edit(copy -> copy.maxHold = Settings.positive("maxHold", value));
  }

  public LockSettings withMode(LockMode value) {
    return edit(copy -> copy.mode = value);
  }

  public LockSettings withAutoRenew(boolean value) {
    return edit(copy -> copy.autoRenew = value);
  }

  public LockSettings withReentrant(boolean value) {
    return edit(copy -> copy.reentrant = value);
  }

  public LockSettings withLossPolicy(LossPolicy value) {
    return edit(copy -> copy.lossPolicy = value);
  }

  public LockSettings withInterruptOnLoss(boolean value) {
    return edit(copy -> copy.interruptOnLoss = value);
  }

  public LockSettings withLabel(String value) {
    return edit(copy -> copy.label = value);
  }

  public Duration lease() {
    return requireNonNullElse(lease, DEFAULT_LEASE);
  }

  public Duration waitTime() {
    return requireNonNullElse(wait, Duration.ZERO);
  }

  public Duration minHold() {
    return requireNonNullElse(minHold, Duration.ZERO);
  }

  public Duration maxHold() {
    return requireNonNullElse(maxHold, Settings.FOREVER);
  }

  public LockMode mode() {
    return requireNonNullElse(mode, LockMode.EXCLUSIVE);
  }

  public boolean autoRenew() {
    return requireNonNullElse(autoRenew, true);
  }

  public boolean reentrant() {
    return requireNonNullElse(reentrant, false);
  }

  public LossPolicy lossPolicy() {
    return requireNonNullElse(lossPolicy, LossPolicy.THROW);
  }

  public boolean interruptOnLoss() {
    return requireNonNullElse(interruptOnLoss, false);
  }

  public @Nullable String label() {
    return label;
  }

  /** Returns those of a locker's defaults that apply to its jobs. */
  LockSettings forJobs() {
    LockSettings inherited = new LockSettings();
    inherited.lease = lease;
    inherited.minHold = minHold;
    inherited.maxHold = maxHold;
    inherited.interruptOnLoss = requireNonNullElse(interruptOnLoss, true);
    return inherited;
  }

  public static void checkHoldLimits(Duration minHold, Duration maxHold) {
    if (minHold.compareTo(maxHold) > 0) {
      throw new IllegalArgumentException(
          "minHold (" + minHold + ") must not be longer than maxHold (" + maxHold + ")");
    }
  }

  static <T> @Nullable T either(@Nullable T first, @Nullable T second) {
    return first != null ? first : second;
  }

  @Override
  public String toString() {
    return asMap().toString();
  }

  /** Returns the values that are set, by name. */
  Map<String, @Nullable Object> asMap() {
    Map<String, @Nullable Object> set = new LinkedHashMap<>();
    set.put("mode", mode);
    set.put("lease", lease);
    set.put("wait", wait);
    set.put("minHold", minHold);
    set.put("maxHold", maxHold);
    set.put("autoRenew", autoRenew);
    set.put("reentrant", reentrant);
    set.put("lossPolicy", lossPolicy);
    set.put("interruptOnLoss", interruptOnLoss);
    set.put("label", label);
    set.values().removeIf(Objects::isNull);
    return set;
  }
}
