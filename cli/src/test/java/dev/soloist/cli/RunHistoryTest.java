package dev.soloist.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.soloist.Outcome;
import dev.soloist.cli.Cli.Call;
import dev.soloist.jobs.HistoryEntry.Attempt;
import dev.soloist.jobs.HistoryEntry.Origin;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RunHistoryTest extends CliFixture {

  private List<Attempt> history() {
    return locker.admin().history("etl").map(Attempt.class::cast).toList();
  }

  @Test
  void eachRunIsEnteredWithItsExitCode() throws Exception {
    Call first =
        cli.run("run", "etl", "--every", "3650d", "--", "sh", "-c", "printf %s $SOLOIST_FIRING");
    cli.run("run", "etl", "--", "sh", "-c", "exit 3");
    cli.run("run", "etl", "--", "sh", "-c", "kill $$");

    assertThat(history())
        .extracting(Attempt::outcome, Attempt::exitCode, Attempt::origin)
        .containsExactly(
            tuple(Outcome.UNFINISHED, OptionalInt.of(143), Origin.MANUAL),
            tuple(Outcome.FAILED, OptionalInt.of(3), Origin.MANUAL),
            tuple(Outcome.SUCCEEDED, OptionalInt.of(0), Origin.SCHEDULE));
    assertThat(history().get(2).firing()).contains(Instant.parse(first.out()));
    assertThat(history().get(2).owner().pid()).isEqualTo(first.process().pid());
  }

  @Test
  void runThatLosesItsLeaseIsEnteredAsLost() throws Exception {
    Call call = cli.hold("etl", "--lease", "9s");
    locker.admin().forceRelease("etl");
    call.finished().failed(74, "lost");

    assertThat(history()).extracting(Attempt::outcome).containsExactly(Outcome.LOST);
  }

  @Test
  void neitherArgumentsNorOutputReachTheStore() throws Exception {
    cli.run("run", "etl", "--", "sh", "-c", "echo $0; echo $0 >&2; exit 9", "--password=s3cret");

    StringBuilder stored = new StringBuilder();
    try (Stream<Path> files = Files.walk(folder.resolve("locks"))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        stored.append(Files.readString(file, ISO_8859_1));
      }
    }
    assertThat(history().get(0).exceptionMessage()).contains("exit code 9");
    assertThat(stored).contains("CommandFailedException").doesNotContain("s3cret", "echo");
  }

  @Test
  void noEntryIsLeftByTheFlagASkipOrACommandThatCannotStart() throws Exception {
    cli.run("run", "etl", "--", "./missing").failed(127, "./missing");
    assertThat(cli.run("run", "etl", "--no-history", "--every", "3650d", "--", "false").code())
        .isOne();
    cli.run("run", "etl", "--every", "3650d", "--", "true").failed(75, "already claimed");

    assertThat(history()).isEmpty();
  }
}
