package dev.soloist.testkit;

import static dev.soloist.testkit.Contender.MODES;
import static dev.soloist.testkit.Timing.BRIEF;
import static dev.soloist.testkit.Timing.LONG;
import static dev.soloist.testkit.Timing.eventually;
import static dev.soloist.testkit.Timing.untilConclusive;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Firing;
import dev.soloist.Holder;
import dev.soloist.JobGuard;
import dev.soloist.JobOptions;
import dev.soloist.JobResult;
import dev.soloist.LockMode;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.spi.AcquireResult.Busy;
import dev.soloist.spi.LockStore;
import dev.soloist.testkit.Timing.Stopwatch;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Minimum and maximum hold. */
interface HoldLimitTests {

  @Test
  default void keptHolderBlocksTheNameAfterItsStoreIsClosed(Fixture kit) {
    LockStore store = kit.openStore();
    for (LockMode mode : MODES) {
      Contender holder = new Contender(store, "lock-" + mode).mode(mode).take();
      assertThat(holder.releaseKeeping(LONG)).isTrue();
      assertThat(holder.release()).as("a second release").isFalse();
      assertThat(holder.renew()).as("renewal of a released holder").isFalse();
    }
    store.close();

    for (LockMode mode : MODES) {
      kit.contender("lock-" + mode).expect(Busy.class);
      assertThat(kit.holders("lock-" + mode)).extracting(Holder::released).containsExactly(true);
    }
    kit.contender("lock-shared").shared().take();
    kit.contender("lock-permits:2").permits(2).take();
    kit.contender("lock-permits:2").permits(2).expect(Busy.class);
  }

  @TimedTest
  default void releaseKeepsTheNameForTheGivenTimeRatherThanTheLease(Fixture kit) throws Exception {
    Contender holder = kit.contender("lock").minHold(LONG).take();
    Stopwatch watch = new Stopwatch();
    holder.releaseKeeping(BRIEF);

    kit.contender("lock").takeWhenFree();
    watch.assertPassed(BRIEF, "the name was free");
  }

  @Test
  default void releaseWithNothingToKeepFreesTheNameAtOnce(Fixture kit) {
    kit.contender("lock").minHold(LONG).take().release();
    kit.contender("lock").take();
  }

  @Test
  default void minimumHoldOutlastsAShorterLease(Fixture kit) throws Exception {
    kit.contender("lock").lease(Duration.ofMillis(50)).minHold(LONG).take();
    Thread.sleep(150);
    kit.contender("lock").expect(Busy.class);
  }

  @TimedTest
  default void minimumHoldKeepsAClosedLeaseTaken(Fixture kit) throws Exception {
    Locker locker = kit.locker();
    Contender rival = kit.contender("lock");
    Duration minHold = Duration.ofMillis(700);
    Stopwatch watch = new Stopwatch();
    locker.acquire("lock", LockOptions.defaults().withMinHold(minHold)).close();

    rival.takeWhenFree();
    watch.assertPassed(minHold, "the name was free");
  }

  @TimedTest
  default void maximumHoldEndsAJobThatHangs(Fixture kit) throws Exception {
    JobGuard guard = kit.locker().jobs();
    untilConclusive(
        Duration.ofMillis(500),
        (name, maxHold) -> {
          JobResult result =
              guard.run(
                  name,
                  Firing.at(kit.tick(1)),
                  JobOptions.defaults().withMaxHold(maxHold).withInterruptOnLoss(false),
                  lease -> {
                    kit.contender(name).takeWhenFree();
                    assertThat(lease.isHeld()).isFalse();
                  });

          assertThat(result.outcome()).contains(Outcome.LOST);
          eventually("the loss is recorded", () -> kit.lastRun(name).outcome() == Outcome.LOST);
          kit.contender(name).expect(Busy.class);
        });
  }
}
