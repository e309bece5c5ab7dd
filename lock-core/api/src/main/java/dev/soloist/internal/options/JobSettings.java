package dev.soloist.internal.options;

import static java.util.Objects.requireNonNullElse;

import dev.soloist.JobOptions;
import dev.soloist.LockMode;
import dev.soloist.Overlap;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The values behind {@link JobOptions}, where null means "not set". An instance is written only
 * before anything else can see it.
 */
public final class JobSettings {
  public static final JobSettings NONE = new JobSettings();
  private static final Duration DEFAULT_CLOCK_SKEW = Duration.ofMinutes(5);

  private LockSettings lock = LockSettings.NONE;
  private @Nullable Overlap overlap;
  private @Nullable Integer maxAttempts;
  private @Nullable Duration maxClockSkew;
  private @Nullable String formerName;

  private JobSettings edit(Consumer<JobSettings> change) {
    JobSettings copy = over(NONE);
    change.accept(copy);
    return copy;
  }

  /** Returns these values, with the gaps filled from the base. */
  public JobSettings over(JobSettings base) {
    JobSettings merged = new JobSettings();
    merged.lock = lock.over(base.lock);
    merged.overlap = LockSettings.either(overlap, base.overlap);
    merged.maxAttempts = LockSettings.either(maxAttempts, base.maxAttempts);
    merged.maxClockSkew = LockSettings.either(maxClockSkew, base.maxClockSkew);
    merged.formerName = LockSettings.either(formerName, base.formerName);
    return merged;
  }

  public JobSettings withLock(LockSettings value) {
    return edit(copy -> copy.lock = value);
  }

  public JobSettings withOverlap(Overlap value) {
    return edit(copy -> copy.overlap = value);
  }

  public JobSettings withMaxAttempts(int value) {
    return edit(copy -> copy.maxAttempts = value);
  }

  public JobSettings withMaxClockSkew(Duration value) {
    return edit(copy -> copy.maxClockSkew = value);
  }

  public JobSettings withFormerName(String value) {
    return edit(copy -> copy.formerName = value);
  }

  /** Returns how the job's lock is taken. */
  public LockSettings lock() {
    return lock;
  }

  public int maxAttempts() {
    return requireNonNullElse(maxAttempts, 1);
  }

  public Duration maxClockSkew() {
    return requireNonNullElse(maxClockSkew, DEFAULT_CLOCK_SKEW);
  }

  public @Nullable String formerName() {
    return formerName;
  }

  /** Fills in the locker's defaults, and checks the options against each other. */
  public JobSettings resolve(LockSettings lockerDefaults) {
    LockSettings resolved = lock.over(lockerDefaults.forJobs());
    LockSettings.checkHoldLimits(resolved.minHold(), resolved.maxHold());
    if (overlap == Overlap.WAIT && resolved.waitTime().isZero()) {
      throw new IllegalArgumentException("overlap WAIT needs a bound: set wait, such as 30s");
    }
    if (overlap == Overlap.SKIP) {
      resolved = resolved.withWait(Duration.ZERO);
    }
    if (overlap == Overlap.ALLOW) {
      resolved = resolved.over(LockSettings.NONE.withMode(LockMode.SHARED));
    }
    return withLock(resolved);
  }

  @Override
  public String toString() {
    Map<String, @Nullable Object> set = lock.asMap();
    set.put("overlap", overlap);
    set.put("maxAttempts", maxAttempts);
    set.put("maxClockSkew", maxClockSkew);
    set.put("formerName", formerName);
    set.values().removeIf(Objects::isNull);
    return set.toString();
  }
}
