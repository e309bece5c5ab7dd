package dev.soloist;

import static java.util.Objects.requireNonNullElse;

import dev.soloist.spi.Settings;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The values behind {@link LockOptions} and {@link JobOptions}, where null means "not set". An
 * instance is written only inside {@link #edit}, before anything else can see it.
 */
final class OptionValues {
  static final OptionValues NONE = new OptionValues();
  private static final Duration DEFAULT_LEASE = Duration.ofSeconds(30);
  private static final Duration DEFAULT_CLOCK_SKEW = Duration.ofMinutes(5);

  @Nullable Duration lease;
  @Nullable Duration wait;
  @Nullable Duration minHold;
  @Nullable Duration maxHold;
  @Nullable LockMode mode;
  @Nullable Boolean autoRenew;
  @Nullable Boolean reentrant;
  @Nullable LossPolicy lossPolicy;
  @Nullable Boolean interruptOnLoss;
  @Nullable String label;
  @Nullable Overlap overlap;
  @Nullable Integer maxAttempts;
  @Nullable Duration maxClockSkew;

  OptionValues edit(Consumer<OptionValues> change) {
    OptionValues copy = over(NONE);
    change.accept(copy);
    return copy;
  }

  /** Returns these values, with the gaps filled from the base. */
  OptionValues over(OptionValues base) {
    OptionValues merged = new OptionValues();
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
    merged.overlap = either(overlap, base.overlap);
    merged.maxAttempts = either(maxAttempts, base.maxAttempts);
    merged.maxClockSkew = either(maxClockSkew, base.maxClockSkew);
    return merged;
  }

  OptionValues withLease(Duration value) {
    return edit(copy -> copy.lease = Settings.positive("lease", value));
  }

  OptionValues withWait(Duration value) {
    // "For ever" is a fair thing to ask of a wait, however the caller spells it.
    Duration capped = value.compareTo(Settings.FOREVER) > 0 ? Settings.FOREVER : value;
    return edit(copy -> copy.wait = Settings.notNegative("wait", capped));
  }

  OptionValues withMinHold(Duration value) {
    return edit(copy -> copy.minHold = Settings.notNegative("minHold", value));
  }

  OptionValues withMaxHold(Duration value) {
    return edit(copy -> copy.maxHold = Settings.positive("maxHold", value));
  }

  OptionValues withMode(LockMode value) {
    return edit(copy -> copy.mode = value);
  }

  Duration lease() {
    return requireNonNullElse(lease, DEFAULT_LEASE);
  }

  Duration waitTime() {
    return requireNonNullElse(wait, Duration.ZERO);
  }

  Duration minHold() {
    return requireNonNullElse(minHold, Duration.ZERO);
  }

  Duration maxHold() {
    return requireNonNullElse(maxHold, Settings.FOREVER);
  }

  LockMode mode() {
    return requireNonNullElse(mode, LockMode.EXCLUSIVE);
  }

  boolean autoRenew() {
    return requireNonNullElse(autoRenew, true);
  }

  boolean reentrant() {
    return requireNonNullElse(reentrant, false);
  }

  LossPolicy lossPolicy() {
    return requireNonNullElse(lossPolicy, LossPolicy.THROW);
  }

  boolean interruptOnLoss() {
    return requireNonNullElse(interruptOnLoss, false);
  }

  int maxAttempts() {
    return requireNonNullElse(maxAttempts, 1);
  }

  Duration maxClockSkew() {
    return requireNonNullElse(maxClockSkew, DEFAULT_CLOCK_SKEW);
  }

  static void checkHoldLimits(Duration minHold, Duration maxHold) {
    if (minHold.compareTo(maxHold) > 0) {
      throw new IllegalArgumentException(
          "minHold (" + minHold + ") must not be longer than maxHold (" + maxHold + ")");
    }
  }

  private static <T> @Nullable T either(@Nullable T first, @Nullable T second) {
    return first != null ? first : second;
  }

  @Override
  public String toString() {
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
    set.put("overlap", overlap);
    set.put("maxAttempts", maxAttempts);
    set.put("maxClockSkew", maxClockSkew);
    set.values().removeIf(Objects::isNull);
    return set.toString();
  }
}
