package dev.soloist.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Real runs, through the command. A run that fails keeps its folder. */
@Timeout(value = 8, unit = TimeUnit.MINUTES)
class ShortPassTest {
  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path folder;

  private final StringWriter output = new StringWriter();

  @ParameterizedTest
  @EnumSource(
      names = {"REDIS", "POSTGRES", "POSTGRES_ADVISORY", "ETCD", "MARIADB", "MARKER_TIME_ONLY"})
  void aStoreKeepsItsPromisesUnderOneFaultOfEachKind(Store store) throws Exception {
    int kinds = (int) Arrays.stream(FaultKind.values()).filter(store::suffers).count();
    Plan plan = new Plan(store, 1, 8, kinds, 2, Set.of());

    assertThat(replay(plan)).as(output.toString()).isZero();

    assertThat(History.read(folder).faults)
        .extracting(Fault::kind, Fault::target, Fault::amount)
        .containsExactlyInAnyOrderElementsOf(
            plan.schedule().stream().map(f -> tuple(f.kind(), f.target(), f.amount())).toList());
    var parser = DocumentBuilderFactory.newInstance().newDocumentBuilder();
    assertThat(
            parser
                .parse(folder.resolve("timeline.svg").toFile())
                .getDocumentElement()
                .getTextContent())
        .contains("freeze", "leader");
  }

  /** Each defect keeps to a task of its own, so one run shows them all. */
  @Test
  void eachCheckFailsOnTheDefectThatIsMeantForIt() throws IOException {
    Plan plan = new Plan(Store.POSTGRES, 1, 12, 0, 2, Set.of(Promise.values()));
    assertThat(replay(plan)).as(output.toString()).isOne();

    Verdict verdict = Checker.check(History.read(folder));
    for (Promise promise : Promise.values()) {
      assertThat(verdict.failures(promise))
          .as(promise + " in\n" + output)
          .anyMatch(failure -> failure.detail().matches(Defects.target(promise) + "[: ].*"));
    }
    String report = Files.readString(folder.resolve("report.txt"));
    assertThat(execute("check", folder.toString())).isOne();
    assertThat(folder.resolve("report.txt")).hasContent(report);
    assertThat(execute("table", folder.toString())).isOne();
    assertThat(output.toString())
        .contains("| | `postgres` |", "| Firings due | " + verdict.figure(Figure.DUE) + " |");
  }

  @ParameterizedTest
  @CsvSource({
    "run mongo, postgres-advisory",
    "run redis --seconds 0, --seconds must be",
    "run redis --seconds 10 --faults 99, --faults from",
    "run redis --broken everything, none-missed",
    "check no-such-folder, no-such-folder"
  })
  void badArgumentsAreRefused(String command, String message) {
    assertThat(execute(command.split(" ", -1))).isEqualTo(2);
    assertThat(output.toString()).contains(message);
  }

  /** Types in the command that a run prints. */
  private int replay(Plan plan) {
    String[] words = (plan.command() + " --out FOLDER").split(" ", -1);
    words[words.length - 1] = folder.toString();
    return execute(Arrays.copyOfRange(words, 1, words.length));
  }

  private int execute(String... arguments) {
    PrintWriter writer = new PrintWriter(output, true);
    return Main.commandLine().setOut(writer).setErr(writer).execute(arguments);
  }
}
