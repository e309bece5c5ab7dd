package dev.soloist.quartz;

import static java.lang.System.Logger.Level.WARNING;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.soloist.Firing;
import dev.soloist.Lease;
import dev.soloist.LockException;
import dev.soloist.LockOptions;
import dev.soloist.LockStatus;
import dev.soloist.Locker;
import dev.soloist.RunRecord;
import dev.soloist.spi.Settings;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.quartz.JobExecutionContext;

/**
 * Tells a one-shot that another replica has run from one that has not run anywhere.
 *
 * <p>A job's claim holds only the newest firing, so it refuses both alike: a copy of the one-shot
 * that was claimed, and separate work with the same or an earlier time. A claim for each would stay
 * in the store for good. So each one-shot that starts leaves a mark that expires: a lock with a
 * minimum hold, named after its job, time and data. Replicas must agree on these names.
 */
final class OneShots {
  private static final System.Logger LOG = System.getLogger(SingletonJobListener.class.getName());
  private static final Duration MARK_LIFE = Duration.ofHours(1);

  /** A mark of this age is surely still there, though clocks differ. */
  private static final Duration RECENT = Duration.ofMinutes(50);

  private static final LockOptions MARK =
      LockOptions.defaults()
          .exclusive()
          .withWait(Duration.ZERO)
          .withMinHold(MARK_LIFE)
          .withMaxHold(MARK_LIFE.multipliedBy(2))
          .withLabel("quartz-one-shot");

  /** What a refused claim means for a one-shot. */
  enum Verdict {
    RAN,
    NOT_RUN,
    UNDECIDED
  }

  private record Schedule(String job, String id) {}

  private final Locker locker;
  private final Clock clock;
  private final Instant startUp;

  /** In the order of their last use. */
  private final Map<Schedule, Baseline> baselines = new LinkedHashMap<>(16, 0.75f, true);

  OneShots(Locker locker) {
    this.locker = locker;
    this.clock = locker.jobs().clock();
    this.startUp = clock.instant();
  }

  OneShot of(JobCatalog.Entry job, JobExecutionContext context, Firing firing) {
    return new OneShot(job.name(), firing, OneShotData.of(context, job.isNamedInData()));
  }

  private synchronized Baseline baseline(Schedule schedule) {
    Instant now = clock.instant();
    for (var oldest = baselines.values().iterator();
        oldest.hasNext() && oldest.next().lastUse.isBefore(now.minus(RECENT)); ) {
      oldest.remove();
    }
    Baseline baseline = baselines.computeIfAbsent(schedule, Baseline::new);
    baseline.lastUse = now;
    return baseline;
  }

  private static Optional<RunRecord> claimIn(LockStatus status, String schedule) {
    return status.runs().stream().filter(run -> run.schedule().equals(schedule)).findAny();
  }

  /** The newest firing that was claimed before this scheduler took part. */
  private final class Baseline {
    private final Schedule schedule;
    private @Nullable Instant claimed;
    private Instant lastUse = Instant.MIN;

    Baseline(Schedule schedule) {
      this.schedule = schedule;
    }

    /** The job's other one-shots wait for the answer, so that none of them is claimed before it. */
    synchronized Instant claimed() {
      if (claimed == null) {
        claimed =
            claimIn(locker.admin().inspect(schedule.job()), schedule.id())
                .map(RunRecord::firing)
                .orElse(Instant.MIN);
      }
      return claimed;
    }
  }

  /** One piece of work. Its methods throw {@link LockException} if the store fails. */
  final class OneShot {
    private final String job;
    private final Firing firing;
    private final Instant time;
    private final String data;

    private OneShot(String job, Firing firing, String data) {
      this.job = job;
      this.firing = firing;
      this.time = firing.time().orElseThrow();
      this.data = data;
    }

    Firing firing() {
      return firing;
    }

    String data() {
      return data;
    }

    /**
     * Returns false for a one-shot that may have run long ago, such as one that each start-up
     * declares anew. Its mark may be gone, so the claim alone decides.
     */
    boolean isNewWork() {
      return time.isAfter(baseline(new Schedule(job, firing.schedule())).claimed())
          || (!time.plusMillis(1).isBefore(startUp) && isRecent(time));
    }

    Verdict explainRefusal() {
      if (exists(ownMark())) {
        return Verdict.RAN;
      }
      LockStatus status = locker.admin().inspect(job);
      RunRecord claim = claimIn(status, firing.schedule()).orElse(null);
      if (claim == null || claim.firing().isBefore(time)) {
        // It was claimed under the job's former name.
        return Verdict.RAN;
      }
      if (!isRecent(claim.startedAt()) || exists(claimMark(claim.firing()))) {
        return Verdict.NOT_RUN;
      }
      // The claim's replica is about to leave its marks, or runs release 0.1, which leaves none.
      boolean justClaimed = claim.startedAt().isAfter(clock.instant().minusSeconds(30));
      return justClaimed && status.isRunning(claim) ? Verdict.UNDECIDED : Verdict.RAN;
    }

    /**
     * Returns false if another replica has marked this one-shot.
     *
     * @param claimed whether its firing was claimed for it, and not just the job's lock taken
     */
    boolean mark(boolean claimed) {
      if (claimed) {
        take(claimMark(time));
      }
      return take(ownMark());
    }

    void unmark() {
      try {
        locker.admin().forceRelease(ownMark());
      } catch (LockException e) {
        LOG.log(
            WARNING,
            "Job %s (%s) did not start, but counts as run while the lock %s is held"
                .formatted(Settings.quote(job), firing, Settings.quote(ownMark())),
            e);
      }
    }

    private String ownMark() {
      return markName(time, data);
    }

    /** Says that the replica which made this claim leaves marks. */
    private String claimMark(Instant claimed) {
      return markName(claimed, null);
    }

    private String markName(Instant at, @Nullable String content) {
      String identity =
          String.join("\n", job, firing.schedule(), requireNonNullElse(content, "claim"));
      return "quartz-one-shot/" + at + "/" + UUID.nameUUIDFromBytes(identity.getBytes(UTF_8));
    }
  }

  private boolean isRecent(Instant time) {
    return time.isAfter(clock.instant().minus(RECENT));
  }

  private boolean exists(String mark) {
    return !locker.admin().inspect(mark).holders().isEmpty();
  }

  private boolean take(String mark) {
    Optional<Lease> lease = locker.tryAcquire(mark, MARK);
    lease.ifPresent(Lease::close);
    return lease.isPresent();
  }
}
