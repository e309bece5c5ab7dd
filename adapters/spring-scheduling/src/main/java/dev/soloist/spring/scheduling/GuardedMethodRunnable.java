package dev.soloist.spring.scheduling;

import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.support.ScheduledMethodRunnable;

/**
 * What the real scheduler gets in place of a method's task. It is of Spring's own type and names
 * the same method, since that is how OpenTelemetry's agent names its span, and how ShedLock finds
 * its annotation when it proxies the scheduler.
 */
@EveryReplica
final class GuardedMethodRunnable extends ScheduledMethodRunnable {
  private final Unguarded firing;

  GuardedMethodRunnable(MethodTask method, Unguarded firing) {
    super(method.bean(), method.called());
    this.firing = firing;
  }

  @Override
  public void run() {
    firing.run();
  }

  @Override
  public @Nullable String getQualifier() {
    return firing.getQualifier();
  }

  @Override
  public boolean isLongLived() {
    return firing.isLongLived();
  }

  @Override
  public String toString() {
    return firing.toString();
  }
}
