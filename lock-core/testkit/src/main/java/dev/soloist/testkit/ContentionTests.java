package dev.soloist.testkit;

import static dev.soloist.testkit.Contender.MODES;
import static dev.soloist.testkit.Timing.BRIEF;
import static dev.soloist.testkit.Timing.LONG;
import static dev.soloist.testkit.Timing.PATIENCE;
import static dev.soloist.testkit.Timing.inParallel;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Lease;
import dev.soloist.LockInterruptedException;
import dev.soloist.LockMode;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.spi.AcquireResult.Busy;
import dev.soloist.spi.AcquireResult.Granted;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Threads that race, and threads that are interrupted. */
interface ContentionTests {

  @Test
  default void contendedCounterLosesNoUpdate(Fixture kit) throws Exception {
    List<Locker> lockers = List.of(kit.locker(), kit.locker());
    LockOptions patient = LockOptions.defaults().withWait(PATIENCE);
    AtomicInteger counter = new AtomicInteger();
    List<Long> tokens = Collections.synchronizedList(new ArrayList<>());
    inParallel(
        6,
        thread -> {
          for (int i = 0; i < 15; i++) {
            try (Lease lease = lockers.get(thread % 2).acquire("counter", patient)) {
              int read = counter.get();
              Thread.sleep(1);
              counter.set(read + 1);
              tokens.add(lease.token());
            }
          }
          return true;
        });
    assertThat(counter).hasValue(90);
    assertThat(tokens).isSorted().doesNotHaveDuplicates();
  }

  @Test
  default void racingRequestsFillTheNameExactly(Fixture kit) throws Exception {
    for (int round = 0; round < 15; round++) {
      LockMode mode = MODES.get(round % MODES.size());
      String name = "lock-" + round / 2;
      List<Contender> racers =
          Stream.generate(() -> kit.contender(name).mode(mode)).limit(6).toList();
      List<Long> tokens =
          inParallel(6, i -> racers.get(i).ask()).stream()
              .filter(Granted.class::isInstance)
              .map(result -> ((Granted) result).token())
              .toList();

      assertThat(tokens)
          .as("grants (%s)", mode)
          .hasSize(Math.min(mode.limit(), 6))
          .doesNotHaveDuplicates();
      racers.forEach(Contender::release);
    }
  }

  @Test
  default void racingClaimsHaveOneWinnerPerFiring(Fixture kit) throws Exception {
    for (int round = 0; round < 30; round++) {
      // In the modes that admit several holders, nothing but the claim keeps the racers apart.
      LockMode mode = MODES.get(round % MODES.size());
      Instant firing = kit.tick(round);
      List<Boolean> won =
          inParallel(
              6,
              i -> {
                Contender racer = kit.contender("job").mode(mode).firing(firing);
                boolean granted = racer.ask() instanceof Granted;
                if (granted) {
                  racer.succeed();
                }
                return granted;
              });
      assertThat(won).as("winners of firing %d (%s)", round, mode).containsOnlyOnce(true);
    }
  }

  @Test
  default void racingRerunsHaveOneWinnerPerAttempt(Fixture kit) throws Exception {
    for (int attempt = 1; attempt <= 8; attempt++) {
      List<Contender> racers =
          Stream.generate(() -> kit.contender("job").shared().firing(kit.tick(1)).maxAttempts(99))
              .limit(6)
              .toList();
      assertThat(inParallel(6, i -> racers.get(i).ask()))
          .filteredOn(Granted.class::isInstance)
          .extracting(result -> ((Granted) result).attempt())
          .containsExactly(attempt);
      racers.forEach(Contender::release);
    }
  }

  @Test
  default void interruptedThreadStillReleasesAndKeepsItsFlag(Fixture kit) throws Exception {
    Lease lease = kit.locker().acquire("lock");
    Background<Boolean> flag =
        new Background<>(
            () -> {
              Thread.currentThread().interrupt();
              lease.close();
              return Thread.interrupted();
            });
    assertThat(flag.result()).isTrue();
    kit.contender("lock").take();
  }

  @Test
  default void interruptedWaiterStopsAndLeavesNothing(Fixture kit) throws Exception {
    Contender reader = kit.contender("lock").shared().take();
    Locker locker = kit.locker();
    Background<Boolean> flag =
        new Background<>(
            () -> {
              assertThatThrownBy(
                      () -> locker.acquire("lock", LockOptions.defaults().withWait(LONG)))
                  .isInstanceOfAny(LockInterruptedException.class, LockStoreException.class);
              return Thread.interrupted();
            });
    Thread.sleep(BRIEF.toMillis());
    flag.interrupt();
    assertThat(flag.result()).isTrue();

    kit.contender("lock").shared().takeWhenFree().release();
    reader.release();
    kit.contender("lock").take();
  }

  @Test
  default void interruptsDuringCallsLeaveNoOrphanAndHarmNoOtherHolder(Fixture kit)
      throws Exception {
    Locker locker = kit.locker();
    Lease bystander = locker.acquire("lock", LockOptions.defaults().shared());
    Interrupts.whileTaking(locker, "lock");

    bystander.extend(Duration.ofMinutes(1));
    kit.contender("lock").expect(Busy.class);
    bystander.close();
    kit.contender("lock").takeWhenFree();
    assertThat(locker.heldLeases()).isZero();
  }
}
