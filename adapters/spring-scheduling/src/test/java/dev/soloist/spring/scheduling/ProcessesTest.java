package dev.soloist.spring.scheduling;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Replicas in JVMs of their own, on the file store, that get real signals. */
class ProcessesTest {
  @TempDir Path folder;
  final List<Process> processes = new ArrayList<>();

  @AfterEach
  void endProcesses() throws InterruptedException {
    for (Process process : processes) {
      process.destroyForcibly().waitFor();
    }
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "It has no SIGTERM")
  void aKilledRunIsRepeatedAndATerminatedOneIsFinished() throws Exception {
    String url = "file:" + folder.toUri().getRawPath();
    Process first = start(url);
    assertThat(first.inputReader().readLine()).isEqualTo("attempt 1");
    Process second = start(url);
    assertThat(second.inputReader().readLine()).isEqualTo("skipped");

    first.destroyForcibly();
    assertThat(second.inputReader().readLine()).isEqualTo("attempt 2");

    // Through the handle, since Process.destroy also closes the pipes.
    second.toHandle().destroy();
    assertThat(second.inputReader().readLine()).isEqualTo("closing");
    try (Locker observer = Locker.open(url)) {
      assertThat(second.waitFor(500, TimeUnit.MILLISECONDS))
          .as("exited before its job ended")
          .isFalse();
      assertThat(observer.tryAcquire("job")).isEmpty();

      second.getOutputStream().close();
      assertThat(second.inputReader().readLine()).isEqualTo("held true");
      second.waitFor();
      assertThat(observer.admin().inspect("job").lastRun().map(RunRecord::outcome))
          .hasValue(Outcome.SUCCEEDED);
    }
  }

  private Process start(String url) throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process process =
        new ProcessBuilder(
                java,
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                Application.class.getName(),
                url)
            .redirectError(ProcessBuilder.Redirect.appendTo(new File("target/replicas.log")))
            .start();
    processes.add(process);
    return process;
  }
}
