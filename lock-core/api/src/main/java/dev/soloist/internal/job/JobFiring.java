package dev.soloist.internal.job;

import dev.soloist.Firing;
import dev.soloist.LockStatus;
import dev.soloist.RunRecord;
import dev.soloist.internal.bridge.ApiBridge;
import dev.soloist.internal.options.JobSettings;
import dev.soloist.spi.Claim;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * One firing of a named job, with its resolved options.
 *
 * @param isAccounted whether its schedule is registered, so that a firing that was passed over is
 *     recorded by the replica that passed it
 * @param isRetry whether the firing has run and threw. It then claims no time, under an id that is
 *     derived from its schedule's.
 */
public record JobFiring(
    String name, Firing firing, JobSettings options, boolean isAccounted, boolean isRetry) {

  public JobFiring(String name, Firing firing, JobSettings options) {
    this(name, firing, options, false, false);
  }

  public JobFiring with(Firing other) {
    return new JobFiring(name, other, options, isAccounted, isRetry);
  }

  public JobFiring asRetry() {
    return new JobFiring(name, firing, options, isAccounted, true);
  }

  private String claimedSchedule() {
    return isRetry
        ? "retry-" + Integer.toHexString(firing.schedule().hashCode())
        : firing.schedule();
  }

  Claim claim() {
    if (isRetry) {
      return new Claim(claimedSchedule(), null, Duration.ZERO, options.maxClockSkew(), 1);
    }
    return new Claim(
        firing.schedule(),
        firing.time().orElse(null),
        ApiBridge.get().delay(firing),
        options.maxClockSkew(),
        options.maxAttempts());
  }

  /** Returns this firing under the job's former name, if it has one. */
  public Optional<JobFiring> underFormerName() {
    return Optional.ofNullable(options.formerName())
        .filter(former -> !former.equals(name))
        .map(former -> new JobFiring(former, firing, options, isAccounted, isRetry));
  }

  /** Returns this firing under its schedule's former id, if it has one. */
  public Optional<JobFiring> underFormerSchedule() {
    return Optional.ofNullable(ApiBridge.get().formerSchedule(firing))
        .filter(former -> !isRetry && !former.equals(firing.schedule()))
        .map(former -> with(firing.withSchedule(former)));
  }

  /** Returns the last run of this firing's schedule. */
  public Optional<RunRecord> lastRunIn(LockStatus status) {
    return status.runs().stream().filter(run -> run.schedule().equals(claimedSchedule())).findAny();
  }

  /** Returns what tells this firing from all others, or empty if it has no nominal time. */
  Optional<Id> id() {
    return firing.time().map(time -> new Id(name, firing.schedule(), time));
  }

  record Id(String name, String schedule, Instant time) {}
}
