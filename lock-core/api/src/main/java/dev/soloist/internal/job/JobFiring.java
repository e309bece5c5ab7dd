package dev.soloist.internal.job;

import dev.soloist.Firing;
import dev.soloist.LockStatus;
import dev.soloist.RunRecord;
import dev.soloist.internal.bridge.ApiBridge;
import dev.soloist.internal.options.JobSettings;
import dev.soloist.spi.Claim;
import java.time.Instant;
import java.util.Optional;

/** One firing of a named job, with its resolved options. */
record JobFiring(String name, Firing firing, JobSettings options) {

  Claim claim() {
    return new Claim(
        firing.schedule(),
        firing.time().orElse(null),
        ApiBridge.get().delay(firing),
        options.maxClockSkew(),
        options.maxAttempts());
  }

  /** Returns this firing under the job's former name, if it has one. */
  Optional<JobFiring> underFormerName() {
    return Optional.ofNullable(options.formerName())
        .filter(former -> !former.equals(name))
        .map(former -> new JobFiring(former, firing, options));
  }

  /** Returns this firing under its schedule's former id, if it has one. */
  Optional<JobFiring> underFormerSchedule() {
    return Optional.ofNullable(ApiBridge.get().formerSchedule(firing))
        .filter(former -> !former.equals(firing.schedule()))
        .map(former -> new JobFiring(name, firing.withSchedule(former), options));
  }

  /** Returns the last run of this firing's schedule. */
  Optional<RunRecord> lastRunIn(LockStatus status) {
    return status.runs().stream().filter(run -> run.schedule().equals(firing.schedule())).findAny();
  }

  /** Returns what tells this firing from all others, or empty if it has no nominal time. */
  Optional<Id> id() {
    return firing.time().map(time -> new Id(name, firing.schedule(), time));
  }

  record Id(String name, String schedule, Instant time) {}
}
