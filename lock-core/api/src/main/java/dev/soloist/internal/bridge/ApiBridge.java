package dev.soloist.internal.bridge;

import static java.util.Objects.requireNonNull;

import dev.soloist.Firing;
import dev.soloist.Holder;
import dev.soloist.JobOptions;
import dev.soloist.JobResult;
import dev.soloist.LockEvent;
import dev.soloist.LockInterruptedException;
import dev.soloist.LockOptions;
import dev.soloist.LockerBuilder;
import dev.soloist.Outcome;
import dev.soloist.SkipReason;
import dev.soloist.internal.options.JobSettings;
import dev.soloist.internal.options.LockSettings;
import java.lang.invoke.MethodHandles;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The package-private parts of the API's classes, for the engine. Users get no constructor or
 * accessor for them, which would have to stay for ever.
 */
public abstract class ApiBridge {
  private static volatile @Nullable ApiBridge instance;

  /** Called by {@link LockerBuilder}, before there is any engine. */
  public static void install(ApiBridge bridge) {
    instance = bridge;
  }

  public static ApiBridge get() {
    if (instance == null) {
      // Options can be read before any locker has been built.
      try {
        MethodHandles.lookup().ensureInitialized(LockerBuilder.class);
      } catch (IllegalAccessException e) {
        throw new LinkageError("LockerBuilder cannot be initialised", e);
      }
    }
    return requireNonNull(instance);
  }

  public abstract LockSettings settings(LockOptions options);

  public abstract JobSettings settings(JobOptions options);

  public abstract Duration delay(Firing firing);

  public abstract @Nullable String formerSchedule(Firing firing);

  public abstract JobResult ran(Outcome outcome, String how);

  public abstract JobResult skipped(SkipReason reason, @Nullable Duration dueIn, String why);

  /** The detail is a job's result, an error, or words for the log. */
  public abstract LockEvent event(
      LockEvent.Type type,
      RequestContext context,
      long token,
      Duration elapsed,
      @Nullable Object detail);

  public abstract LockInterruptedException interrupted(String name);

  /** Returns who keeps a lock busy, as a clause. */
  public abstract String describe(@Nullable Holder holder);
}
