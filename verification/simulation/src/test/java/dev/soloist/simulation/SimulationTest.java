package dev.soloist.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.simulation.kernel.Trace;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SimulationTest {
  private static final Simulator SIMULATOR = new Simulator();

  private record Output(int exitCode, String text) {}

  private static Output command(String... arguments) {
    StringWriter text = new StringWriter();
    PrintWriter out = new PrintWriter(text);
    int exitCode = Main.commandLine(SIMULATOR).setOut(out).setErr(out).execute(arguments);
    return new Output(exitCode, text.toString());
  }

  @Test
  void aShortPassFindsNothing() {
    Output output = command("--faults", "15");
    assertThat(output.exitCode()).as(output.text()).isZero();
    assertThat(output.text())
        .contains("firings: ran", "recorded as missed", "retry after an exception")
        .contains("pauses", "leaders' terms", "requested runs: not forced");
  }

  @Test
  void aSeedReplaysExactlyWhateverRanBeforeAndWhetherOrNotItIsTraced() {
    String other = outcome(SIMULATOR, 8, new Trace(null));
    List<String> lines = new ArrayList<>();
    String first = outcome(SIMULATOR, 7, new Trace(lines::add));
    assertThat(lines).hasSizeGreaterThan(1000);
    assertThat(outcome(new Simulator(), 7, new Trace(null))).isEqualTo(first).isNotEqualTo(other);
  }

  /** The digest covers the time of every event, and every value that was stored. */
  private static String outcome(Simulator simulator, long seed, Trace trace) {
    return simulator.run(new Plan(seed, 2, Defect.NONE), trace).toString() + trace.digest();
  }

  /** Any change to the core changes what a seed does, so this takes seeds until one shows it. */
  @ParameterizedTest
  @EnumSource(value = Defect.class, names = "NONE", mode = EnumSource.Mode.EXCLUDE)
  void eachDefectFailsItsCheck(Defect defect) {
    boolean caught =
        LongStream.rangeClosed(1, 50)
            .mapToObj(seed -> SIMULATOR.run(new Plan(seed, 2, defect), new Trace(null)))
            .anyMatch(report -> report.countOf(defect.caughtBy()) > 0);
    assertThat(caught).isTrue();
  }

  @Test
  void eachCheckHasADefect() {
    assertThat(Stream.of(Defect.values()).map(Defect::caughtBy)).contains(Check.values());
  }

  @Test
  void aFailureGivesTheCommandThatReplaysIt() {
    Output output = command("--seed", "4", "--faults", "1", "--defect", "store_hides_failures");
    assertThat(output.exitCode()).isEqualTo(1);
    assertThat(output.text())
        .contains("scripts/simulate --seed 4 --faults 1 --defect store_hides_failures --trace")
        .contains("FALSE_HISTORY: ");
  }

  @Test
  void aNumberOutOfRangeIsRefused() {
    Output output = command("--faults", "0");
    assertThat(output.exitCode()).isEqualTo(2);
    assertThat(output.text()).contains("--faults from 1 to 300");
  }
}
