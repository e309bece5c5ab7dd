package dev.soloist;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Explores how two threads interleave on one lease, and checks what they leave behind. */
@Tag("lincheck")
class LeaseLincheckTest {
  private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
  private static final Logger LOG = Logger.getLogger("dev.soloist");

  /** Two steps that run at once, each a single time. */
  public abstract static class Race {
    final ManualClock clock = new ManualClock(NOW);
    final MemoryLockStore store = new MemoryLockStore(clock);
    final Locker locker = Locker.builder(store).clock(clock).build();

    abstract void first();

    abstract void second();

    abstract void verify();

    @Operation(runOnce = true)
    public void runFirst() {
      first();
    }

    @Operation(runOnce = true)
    public void runSecond() {
      second();
    }

    @Validate
    public void validate() {
      verify();
    }
  }

  private static void check(boolean holds, String what) {
    if (!holds) {
      throw new AssertionError(what);
    }
  }

  private static void explore(Race race, int interleavings) {
    LOG.setLevel(Level.OFF);
    // Loads the classes first, so that every explored run takes the same steps.
    race.second();
    race.first();
    race.verify();
    ModelCheckingOptions options =
        new ModelCheckingOptions()
            .iterations(1)
            .invocationsPerIteration(interleavings)
            .actorsBefore(0)
            .actorsPerThread(1)
            .actorsAfter(0)
            .minimizeFailedScenario(false);
    // The first run also rewrites classes, which on a busy machine would pass for a hang.
    options.invocationTimeout$lincheck(Duration.ofMinutes(2).toMillis());
    options.check(race.getClass());
  }

  public static class CloseAndLoss extends Race {
    private final Lease lease = locker.acquire("a");
    private final AtomicInteger signals = new AtomicInteger();

    public CloseAndLoss() {
      lease.onLost(signals::incrementAndGet);
    }

    @Override
    void first() {
      lease.close();
    }

    @Override
    void second() {
      clock.jump(Duration.ofMinutes(1));
    }

    @Override
    void verify() {
      check(signals.get() == (lease.isLost() ? 1 : 0), "one signal for a loss, else none");
      check(!lease.isHeld() && locker.heldLeases() == 0, "the lease is over");
    }
  }

  @Test
  void aLossThatRacesACloseIsSignalledExactlyIfItCounts() {
    explore(new CloseAndLoss(), 300);
  }

  public static class StartAndLoss extends Race {
    private final JobRun run =
        locker
            .jobs()
            .begin("job", Firing.at(NOW), JobOptions.defaults().withInterruptOnLoss(false));
    private final AtomicBoolean ran = new AtomicBoolean();
    private final AtomicBoolean refused = new AtomicBoolean();

    @Override
    void first() {
      try {
        run.execute(lease -> ran.set(true));
      } catch (LockLostException e) {
        refused.set(true);
      }
    }

    @Override
    void second() {
      clock.jump(Duration.ofMinutes(1));
    }

    @Override
    void verify() {
      check(ran.get() != refused.get(), "the job ran, or else was refused");
      Optional<RunRecord> last = store.inspect("job").lastRun();
      check(last.isPresent() == ran.get(), "a run is recorded exactly if its body ran");
      check(last.isEmpty() || last.get().outcome() != Outcome.UNFINISHED, "and is ended");
    }
  }

  @Test
  void aLossThatRacesTheStartOfAJobLeavesATrueRecord() {
    explore(new StartAndLoss(), 150);
  }

  /** The clock stands still, so a missed wake-up hangs, which Lincheck reports. */
  public static class TwoWaiters extends Race {
    private final AtomicInteger inside = new AtomicInteger();
    private final AtomicInteger alone = new AtomicInteger();

    @Override
    void first() {
      LockOptions patient = LockOptions.defaults().withWait(Duration.ofMinutes(1));
      try (Lease lease = locker.acquire("a", patient)) {
        if (inside.incrementAndGet() == 1) {
          alone.incrementAndGet();
        }
        inside.decrementAndGet();
      }
    }

    @Override
    void second() {
      first();
    }

    @Override
    void verify() {
      check(alone.get() == 2, "each held the lock alone");
    }
  }

  @Test
  void aWaiterThatRacesAReleaseIsWokenAndNeverHoldsTooEarly() {
    explore(new TwoWaiters(), 50);
  }
}
