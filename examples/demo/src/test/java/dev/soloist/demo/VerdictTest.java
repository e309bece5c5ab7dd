package dev.soloist.demo;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VerdictTest {
  @TempDir Path folder;

  @Test
  void passesOneRunPerTick() {
    run("A", 1);
    run("B", 2);
    assertThat(verdict().faults()).isEmpty();
    assertThat(verdict().summary()).last().asString().startsWith("OK");
  }

  @Test
  void failsOnADuplicateEvenOutsideTheShownTicks() {
    run("A", 1);
    run("B", 2);
    run("A", 9);
    run("B", 9);
    assertThat(verdict().faults()).singleElement().asString().startsWith("duplicate: B");
    assertThat(verdict().summary()).noneMatch(line -> line.startsWith("OK"));
  }

  @Test
  void failsOnAnOverlap() {
    guarded().started("A", 1, 1);
    run("B", 2);
    guarded().ended("A", 1);
    assertThat(verdict().faults()).singleElement().asString().startsWith("overlap: B");
  }

  @Test
  void runWithoutAnEndOverlapsLaterOnesUnlessItsReplicaWasKilled() {
    guarded().started("A", 1, 1);
    run("B", 2);
    assertThat(verdict().faults()).singleElement().asString().startsWith("overlap: B");

    guarded().killed("A");
    assertThat(verdict().faults()).isEmpty();
  }

  @Test
  void failsIfNothingRunsBeforeOrAfterTheKill() {
    assertThat(verdict().faults())
        .containsExactly("no runs before the kill", "no runs after the kill");
    run("A", 1);
    assertThat(verdict().faults()).containsExactly("no runs after the kill");
  }

  @Test
  void retryOfARunThatThrewIsNoDuplicate() {
    run("A", 1);
    guarded().started("A", 2, 2);
    guarded().threw("A", 2);
    run("A", 2);
    assertThat(verdict().faults()).isEmpty();

    run("B", 2);
    assertThat(verdict().faults()).singleElement().asString().startsWith("duplicate: B");
  }

  @Test
  void failsUntilTheOutageAndTheFailureAreMadeUpFor() {
    guarded().started("A", 2, 2);
    guarded().threw("A", 2);
    assertThat(makeUp().faults()).hasSize(2).allMatch(fault -> fault.startsWith("lost"));
    run("B", 1);
    assertThat(makeUp().faults()).singleElement().asString().endsWith("00:00:02Z");
    run("B", 2);
    assertThat(makeUp().faults()).isEmpty();
  }

  /** Tick 1 is the outage, and tick 2 the failure. */
  private MakeUp makeUp() {
    List<Journal.Run> runs = guarded().runs();
    return new MakeUp(new Tally(runs, 1, 2), new Tally(runs, 1, 1), new Tally(runs, 2, 1));
  }

  private Journal guarded() {
    return Stage.GUARDED.journal(folder);
  }

  private void run(String replica, long tick) {
    guarded().started(replica, tick, tick);
    guarded().ended(replica, tick);
  }

  /** Tick 1 comes before the kill, and tick 2 after it. */
  private Verdict verdict() {
    List<Journal.Run> runs = guarded().runs();
    Tally unguarded = new Tally(List.of(new Journal.Run("A", 0, 0, false, false)), 0, 1);
    return new Verdict(unguarded, new Tally(runs, 1, 1), new Tally(runs, 2, 1), null, runs, true);
  }
}
