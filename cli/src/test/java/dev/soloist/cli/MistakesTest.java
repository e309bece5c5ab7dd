package dev.soloist.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MistakesTest extends CliFixture {

  @ParameterizedTest
  @CsvSource({
    "run etl --lease soon -- echo ran, --lease",
    "run etl --every 0s -- echo ran, --every",
    "run etl --shared --permits 2 -- echo ran, not both",
    "run etl --skip-exit-code 256 -- echo ran, 255",
    "run etl echo ran --quiet, Put -- before",
    "run etl --, COMMAND",
    "run etl --store MEMORY: -- echo ran, one process",
    "run etl --store jdbc:h2:mem:app;PASSWORD=s3cret -- echo ran, one process",
    "run etl --store jdbc:h2:nioMemFS:app -- echo ran, one process",
    "locks --store acme://user:s3cret@127.0.0.1, acme",
    "doctor redis://user:s3cret@127.0.0.1, --help",
    "doctor --stor=redis://user:s3cret@127.0.0.1, --help",
    "'doctor jdbc:h2:mem:app;password=s3cret', --help",
    "doctor --password s3cret, --password",
    "run etl mysql -ps3cret, -p",
    "run etl --skip-exit-code password=s3cret -- true, --skip-exit-code",
    "run etl --lease --store=jdbc:h2:mem:app;password=s3cret -- true, --lease",
    "locks --store marker:/locks?stale-after=1m;password=s3cret, stale-after",
    "locks --store file:/locks?namespace=shop?password=s3cret, namespace",
    "lock, lock"
  })
  void mistakeIsOneLineAndRunsNothing(String line, String cause) throws Exception {
    Cli.Call call = cli.run(line.split(" ", -1));

    call.failed(64, cause);
    assertThat(call.out()).isEmpty();
  }

  @Test
  void missingStoreSaysHowToSetOne() throws Exception {
    cli.environment.put("SOLOIST_URL", " ");
    cli.run("jobs").failed(64, "SOLOIST_URL");
  }

  @Test
  void nameThatTheLocaleGarblesIsNeverLockedAsAnother() throws Exception {
    cli.environment.put("LC_ALL", "C");

    Cli.Call call = cli.run("run", "café", "--", "true");

    // On macOS, arguments are UTF-8 whatever the locale.
    if (!locker.admin().inspect("café").isJob()) {
      call.failed(64, "LC_ALL");
      assertThat(locker.admin().jobs()).isEmpty();
    }
  }

  @Test
  void helpHasExamples() throws Exception {
    assertThat(cli.run("--help").out()).contains("Examples:", "doctor", "sweep");
    assertThat(cli.run("run", "--help").out()).contains("Examples:", "--every", "--store", "75");
  }
}
