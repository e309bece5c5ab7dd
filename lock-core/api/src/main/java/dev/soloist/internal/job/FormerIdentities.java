package dev.soloist.internal.job;

import dev.soloist.LockMode;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.internal.acquire.Acquirer;
import dev.soloist.internal.acquire.Answer;
import dev.soloist.internal.acquire.Purpose;
import dev.soloist.internal.lease.RunEnd;
import dev.soloist.internal.lease.StoreLease;
import dev.soloist.internal.options.LockSettings;
import dev.soloist.internal.support.StoreCalls;
import dev.soloist.internal.time.Timeline;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Claims a firing under the name or schedule id that other replicas still use for it, as in a
 * rolling deploy. Such a claim only settles matters with those replicas. When it is refused because
 * of another stand-in, the firing goes on, and the claim under its own name and id decides.
 */
final class FormerIdentities {
  private static final int TRIES = 3;
  private static final long IN_USE_FOR = Duration.ofHours(1).toNanos();

  /**
   * What a claim under a former identity came to.
   *
   * @param refusal why the firing must not run here, or null if it may
   * @param lease the hold on a former name, if one was taken
   */
  record Result(@Nullable Answer refusal, @Nullable StoreLease lease) {
    static final Result FREE = new Result(null, null);
  }

  private final Acquirer acquirer;
  private final LockStore store;
  private final Timeline timeline;

  /** By job name, when a real run under a former schedule id was last seen. */
  private final Map<String, Long> seenInUse = new ConcurrentHashMap<>();

  FormerIdentities(Acquirer acquirer, LockStore store, Timeline timeline) {
    this.acquirer = acquirer;
    this.store = store;
    this.timeline = timeline;
  }

  /**
   * Claims the firing, and holds the lock. The hold is shared, which keeps out a replica that runs
   * under this name, but no other job that had it too.
   */
  Result holdName(JobFiring former) {
    LockSettings lock = sharedWithStandIns(former.options().lock());
    Result result = claim(former, lock, Purpose.FORMER_NAME);
    if (!result.equals(Result.FREE)) {
      return result;
    }
    return of(acquirer.acquireSilently(former.name(), lock, null, null, Purpose.FORMER_NAME));
  }

  /**
   * Claims the firing and lets go of the lock, which the firing is about to take for its own claim.
   * The claim is ended at once, or it would look like a crash.
   */
  Result claimSchedule(JobFiring former, boolean underFormerName) {
    Long seen = seenInUse.get(former.name());
    boolean inUse = seen != null && timeline.now() - seen < IN_USE_FOR;
    LockSettings lock = former.options().lock().withMinHold(Duration.ZERO);
    Result result =
        claim(
            former,
            underFormerName ? sharedWithStandIns(lock) : lock,
            inUse ? Purpose.FORMER_SCHEDULE_IN_USE : Purpose.FORMER_SCHEDULE);
    if (result.lease() == null) {
      return result;
    }
    end(result.lease(), RunEnd.of(Outcome.LOST));
    return Result.FREE;
  }

  static void end(StoreLease standIn, RunEnd end) {
    if (standIn.stop()) {
      standIn.release(end);
      standIn.retire(null);
    } else {
      standIn.endRun(end);
    }
  }

  private static LockSettings sharedWithStandIns(LockSettings lock) {
    return lock.mode().equals(LockMode.EXCLUSIVE) ? lock.withMode(LockMode.SHARED) : lock;
  }

  private Result claim(JobFiring former, LockSettings lock, Purpose purpose) {
    for (int tries = 1; ; tries++) {
      Answer answer =
          acquirer.acquireSilently(former.name(), lock, former.firing(), former.claim(), purpose);
      if (!isRefusedByARun(answer)) {
        return of(answer);
      }
      Optional<RunRecord> last =
          former.lastRunIn(StoreCalls.call(store, () -> store.inspect(former.name())));
      Instant time = former.firing().time().orElse(Instant.MIN);
      if (last.isPresent() && !last.get().firing().isBefore(time)) {
        return mayHaveRun(former, last.get(), purpose) ? of(answer) : Result.FREE;
      }
      // The claim was given back meanwhile.
      if (tries == TRIES) {
        return of(answer);
      }
    }
  }

  private boolean mayHaveRun(JobFiring former, RunRecord last, Purpose purpose) {
    if (!Purpose.isStandIn(last.holderId())) {
      if (purpose != Purpose.FORMER_NAME) {
        seenInUse.put(former.name(), timeline.now());
      }
      return true;
    }
    // A sibling schedule's later claim may have replaced the record of a real run of this firing.
    return Purpose.FORMER_SCHEDULE_IN_USE.marks(last.holderId())
        && former.firing().time().filter(last.firing()::isAfter).isPresent();
  }

  private static boolean isRefusedByARun(Answer answer) {
    return answer instanceof Answer.Refused refused
        && (refused.result() instanceof AcquireResult.AlreadyClaimed
            || refused.result() instanceof AcquireResult.NotDue);
  }

  private static Result of(Answer answer) {
    return answer instanceof Answer.Got got
        ? new Result(null, got.lease())
        : new Result(answer, null);
  }
}
