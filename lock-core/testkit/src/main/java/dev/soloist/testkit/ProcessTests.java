package dev.soloist.testkit;

import static dev.soloist.testkit.ChildMain.Command.BEGIN_JOB;
import static dev.soloist.testkit.ChildMain.Command.CONTEND;
import static dev.soloist.testkit.ChildMain.Command.READY;
import static dev.soloist.testkit.ChildMain.Command.RELEASE;
import static dev.soloist.testkit.ChildMain.Command.TAKE;
import static dev.soloist.testkit.ChildMain.Command.WAIT;
import static dev.soloist.testkit.Contender.MODES;
import static dev.soloist.testkit.Timing.LONG;
import static dev.soloist.testkit.Timing.eventually;
import static dev.soloist.testkit.Timing.inParallel;
import static dev.soloist.testkit.Timing.inconclusiveUnless;
import static dev.soloist.testkit.Timing.untilConclusive;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.soloist.Firing;
import dev.soloist.Holder;
import dev.soloist.JobGuard;
import dev.soloist.JobOptions;
import dev.soloist.JobResult;
import dev.soloist.Lease;
import dev.soloist.LockMode;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.spi.AcquireResult.AlreadyClaimed;
import dev.soloist.spi.AcquireResult.Busy;
import dev.soloist.spi.AcquireResult.Granted;
import dev.soloist.testkit.Timing.Stopwatch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;

/** Holders in separate JVMs, some of which are killed. */
interface ProcessTests {

  @TimedTest
  default void processesExcludeEachOtherInEveryMode(Fixture kit) throws Exception {
    ChildJvm child = kit.childJvm();
    for (LockMode mode : MODES) {
      long token = child.call(TAKE, "lock", mode, LONG, ZERO);
      assertThat(kit.holders("lock"))
          .extracting(Holder::token, holder -> holder.owner().pid())
          .containsExactly(tuple(token, child.pid()));
      assertThat(kit.store().sweep()).isZero();
      kit.contender("lock").expect(Busy.class);
      if (mode.limit() > 1) {
        kit.contender("lock").mode(mode).take().release();
      }
      child.call(RELEASE, "lock");

      Contender here = kit.contender("lock").take();
      assertThat(here.token()).isGreaterThan(token);
      assertThat(child.call(TAKE, "lock", mode, LONG, ZERO))
          .as("token of a refused request")
          .isZero();
      here.release();
    }
    kit.contender("pool").permits(2).take();
    assertThat(child.call(TAKE, "pool", LockMode.permits(2), LONG, ZERO)).isPositive();
    kit.contender("pool").permits(2).expect(Busy.class);
  }

  @TimedTest
  default void lockStaysHeldAgainstOtherProcessesWhateverItsOwnProcessDoes(Fixture kit)
      throws Exception {
    ChildJvm child = kit.childJvm();
    Locker locker = kit.locker();
    Lease lease = locker.acquire("lock", LockOptions.defaults().shared());
    // Any of these could close a descriptor or a session that the first lock depends on.
    try (Locker second = kit.locker()) {
      assertThat(second.tryAcquire("lock")).isEmpty();
      second.acquire("lock", LockOptions.defaults().shared()).close();
      assertThat(second.admin().locks()).hasSize(1);
      second.admin().sweep();
    }
    Interrupts.whileTaking(locker, "lock");

    assertThat(child.call(TAKE, "lock", LockMode.EXCLUSIVE, LONG, ZERO))
        .as("token of a refused request")
        .isZero();
    assertThat(lease.isHeld()).isTrue();
  }

  @TimedTest
  default void threeProcessesLoseNoUpdateAndRunEachFiringOnce(Fixture kit, @TempDir Path folder)
      throws Exception {
    int rounds = 20;
    List<ChildJvm> children = List.of(kit.childJvm(), kit.childJvm());
    Locker locker = kit.locker();
    Files.createFile(folder.resolve("tokens"));
    for (ChildJvm child : children) {
      child.call(READY);
    }
    for (ChildJvm child : children) {
      child.send(CONTEND, folder, kit.tick(0), rounds);
    }
    ChildMain.contend(locker, folder, kit.tick(0), rounds);
    for (ChildJvm child : children) {
      child.reply();
    }

    assertThat(Files.readAllLines(folder.resolve("tokens")))
        .map(Long::valueOf)
        .hasSize(3 * rounds)
        .isSorted()
        .doesNotHaveDuplicates();
    assertThat(Files.readAllLines(folder.resolve("runs")))
        .map(Integer::valueOf)
        .containsExactlyElementsOf(IntStream.range(0, rounds).boxed().toList());
  }

  @TimedTest
  default void killedHolderIsGoneWithinALeaseAndItsRunStaysUnfinished(Fixture kit)
      throws Exception {
    untilConclusive(
        Duration.ofSeconds(2),
        (name, lease) -> {
          ChildJvm child = kit.childJvm();
          child.call(READY);
          String pool = name + "-pool";
          Contender survivor = kit.contender(pool).permits(2).take();
          long token = child.call(BEGIN_JOB, name, kit.tick(1), lease, 1);
          assertThat(child.call(TAKE, pool, LockMode.permits(2), lease, ZERO)).isPositive();
          child.kill();

          Stopwatch sinceKill = new Stopwatch();
          Contender successor = kit.contender(name);
          eventually(
              "the killed holder's lock is free",
              () -> {
                boolean overdue = !sinceKill.isWithin(lease.plusSeconds(2));
                boolean free = successor.ask() instanceof Granted;
                inconclusiveUnless(
                    free || !overdue,
                    "the lock is free within a lease and two seconds of the kill");
                return free;
              });
          RunRecord run = kit.lastRun(name);
          inconclusiveUnless(
              run.outcome() != Outcome.LOST, "the child keeps its lease until it is killed");

          assertThat(run)
              .extracting(RunRecord::outcome, RunRecord::token, each -> each.owner().pid())
              .containsExactly(Outcome.UNFINISHED, token, child.pid());
          assertThat(kit.store().inspect(name).isRunning(run)).isFalse();
          assertThat(successor.token()).isGreaterThan(token);
          successor.release();
          kit.contender(name).firing(kit.tick(1)).expect(AlreadyClaimed.class);
          Contender heir = kit.contender(pool).permits(2).takeWhenFree();
          assertThat(kit.holders(pool))
              .extracting(Holder::id)
              .containsExactly(survivor.id, heir.id);
        });
  }

  @TimedTest
  default void replicaThatStandsByRepeatsTheFiringOfAKilledOne(Fixture kit) throws Exception {
    untilConclusive(
        Duration.ofSeconds(2),
        (name, span) -> {
          ChildJvm child = kit.childJvm();
          JobGuard guard = kit.locker().jobs();
          child.call(READY);
          long token = child.call(BEGIN_JOB, name, kit.tick(1), span, 2);
          Queue<Lease> reruns = new ConcurrentLinkedQueue<>();
          JobResult first =
              guard.run(
                  name,
                  Firing.at(kit.tick(1)),
                  JobOptions.defaults().withMaxAttempts(2),
                  reruns::add);
          child.kill();
          inconclusiveUnless(!first.ran(), "the child keeps its lease until it is killed");

          eventually(
              "the firing has an outcome", () -> kit.lastRun(name).outcome() != Outcome.UNFINISHED);
          RunRecord run = kit.lastRun(name);
          inconclusiveUnless(
              run.outcome() != Outcome.LOST, "the child keeps its lease until it is killed");
          assertThat(run)
              .extracting(RunRecord::outcome, RunRecord::firing, RunRecord::attempt)
              .containsExactly(Outcome.SUCCEEDED, kit.tick(1), 2);
          assertThat(run.token()).isGreaterThan(token);
          assertThat(reruns)
              .extracting(Lease::token, Lease::attempt)
              .containsExactly(tuple(run.token(), 2));
        });
  }

  @TimedTest
  default void minimumHoldOutlivesItsProcess(Fixture kit) throws Exception {
    ChildJvm child = kit.childJvm();
    child.call(READY);
    Duration minHold = Duration.ofSeconds(4);
    Stopwatch watch = new Stopwatch();
    assertThat(child.call(TAKE, "released", LockMode.EXCLUSIVE, LONG, minHold)).isPositive();
    child.call(RELEASE, "released");
    assertThat(child.call(TAKE, "held", LockMode.EXCLUSIVE, Duration.ofSeconds(2), minHold))
        .isPositive();
    child.kill();
    kit.store().sweep();

    inParallel(
        2,
        i -> {
          String name = List.of("released", "held").get(i);
          kit.contender(name).takeWhenFree();
          watch.assertPassed(minHold, "the " + name + " lock was free");
          return true;
        });
  }

  @TimedTest
  default void killedWriterLosesItsPlaceInLine(Fixture kit) throws Exception {
    ChildJvm child = kit.childJvm();
    kit.contender("lock").shared().take();
    child.call(WAIT, "lock");
    eventually(
        "the writer is in line",
        () -> {
          Contender reader = kit.contender("lock").shared();
          boolean refused = reader.ask() instanceof Busy;
          reader.release();
          return refused;
        });
    child.kill();

    kit.contender("lock").shared().takeWhenFree();
  }
}
