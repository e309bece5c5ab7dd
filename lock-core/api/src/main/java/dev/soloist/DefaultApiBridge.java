package dev.soloist;

import dev.soloist.internal.bridge.ApiBridge;
import dev.soloist.internal.bridge.RequestContext;
import dev.soloist.internal.options.JobSettings;
import dev.soloist.internal.options.LockSettings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Opens this package's private parts to the engine. */
final class DefaultApiBridge extends ApiBridge {
  @Override
  public LockSettings settings(LockOptions options) {
    return options.values;
  }

  @Override
  public JobSettings settings(JobOptions options) {
    return options.values;
  }

  @Override
  public Duration delay(Firing firing) {
    return firing.delay;
  }

  @Override
  public @Nullable String formerSchedule(Firing firing) {
    return firing.formerSchedule;
  }

  @Override
  public JobResult ran(Outcome outcome, String how) {
    return new JobResult(outcome, null, null, "ran: " + how);
  }

  @Override
  public JobResult skipped(SkipReason reason, @Nullable Duration dueIn, String why) {
    return new JobResult(null, reason, dueIn, "skipped: " + why);
  }

  @Override
  public LockEvent event(
      LockEvent.Type type,
      RequestContext context,
      long token,
      Duration elapsed,
      @Nullable Object detail) {
    return new LockEvent(type, context, token, elapsed, detail);
  }

  @Override
  public LockInterruptedException interrupted(String name) {
    return new LockInterruptedException(name);
  }

  @Override
  public String describe(@Nullable Holder holder) {
    return LockBusyException.describe(holder);
  }
}
