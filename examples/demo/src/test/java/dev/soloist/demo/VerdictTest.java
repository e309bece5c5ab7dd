package dev.soloist.demo;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VerdictTest {
  @TempDir Path folder;

  @Test
  void passesOneRunPerTick() throws IOException {
    run("A", 1);
    run("B", 2);
    assertThat(verdict().faults()).isEmpty();
    assertThat(verdict().summary()).last().asString().startsWith("OK");
  }

  @Test
  void failsOnADuplicateEvenOutsideTheShownTicks() throws IOException {
    run("A", 1);
    run("B", 2);
    run("A", 9);
    run("B", 9);
    assertThat(verdict().faults()).singleElement().asString().startsWith("duplicate: B");
    assertThat(verdict().summary()).noneMatch(line -> line.startsWith("OK"));
  }

  @Test
  void failsOnAnOverlap() throws IOException {
    guarded().started("A", 1, 1);
    run("B", 2);
    guarded().ended("A", 1);
    assertThat(verdict().faults()).singleElement().asString().startsWith("overlap: B");
  }

  @Test
  void runWithoutAnEndOverlapsLaterOnesUnlessItsReplicaWasKilled() throws IOException {
    guarded().started("A", 1, 1);
    run("B", 2);
    assertThat(verdict().faults()).singleElement().asString().startsWith("overlap: B");

    guarded().killed("A");
    assertThat(verdict().faults()).isEmpty();
  }

  @Test
  void failsIfNothingRunsBeforeOrAfterTheKill() throws IOException {
    assertThat(verdict().faults())
        .containsExactly("no runs before the kill", "no runs after the kill");
    run("A", 1);
    assertThat(verdict().faults()).containsExactly("no runs after the kill");
  }

  private Journal guarded() {
    return Stage.GUARDED.journal(folder);
  }

  private void run(String replica, long tick) {
    guarded().started(replica, tick, tick);
    guarded().ended(replica, tick);
  }

  /** Tick 1 comes before the kill, and tick 2 after it. */
  private Verdict verdict() throws IOException {
    List<Journal.Run> runs = guarded().runs();
    Tally unguarded = new Tally(List.of(new Journal.Run("A", 0, 0, false)), 0, 1);
    return new Verdict(unguarded, new Tally(runs, 1, 1), new Tally(runs, 2, 1), runs, true);
  }
}
