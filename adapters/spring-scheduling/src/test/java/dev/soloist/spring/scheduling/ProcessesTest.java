package dev.soloist.spring.scheduling;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Replicas in JVMs of their own, on the file store, that get real signals. */
class ProcessesTest {
  @TempDir Path folder;
  @AutoClose final ChildJvms jvms = new ChildJvms();

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "It has no SIGTERM")
  void aKilledRunIsRepeatedAndATerminatedOneIsFinished() throws Exception {
    String url = "file:" + folder.toUri().getRawPath();
    Process first = jvms.start(Application.class, url, "PT2M");
    assertThat(first.inputReader().readLine()).isEqualTo("attempt 1");
    Process second = jvms.start(Application.class, url, "PT2M");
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

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "It has no SIGTERM")
  void aRunThatOutlastsTheDrainTimeAfterSigtermIsRepeated() throws Exception {
    String url = "file:" + folder.toUri().getRawPath();
    Process first = jvms.start(Application.class, url, "PT0.2S");
    assertThat(first.inputReader().readLine()).isEqualTo("attempt 1");
    Process second = jvms.start(Application.class, url, "PT0.2S");
    assertThat(second.inputReader().readLine()).isEqualTo("skipped");

    first.toHandle().destroy();
    assertThat(first.inputReader().lines()).containsExactly("closing", "interrupted");

    try (Locker observer = Locker.open(url)) {
      assertThat(observer.admin().inspect("job").lastRun().map(RunRecord::outcome))
          .hasValue(Outcome.UNFINISHED);
    }
    assertThat(second.inputReader().readLine()).isEqualTo("attempt 2");
  }
}
