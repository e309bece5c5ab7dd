package dev.soloist.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class FlockTest {
  @Test
  void theJarBringsWhatFlockNeeds(@TempDir Path folder) throws Exception {
    ProcessBuilder script = new ProcessBuilder("flock", "-n", folder + "/export.lock", "true");
    try (Cli cli = new Cli(folder, "file:" + folder + "?flock=true")) {
      Cli.Call holder = cli.hold("export");
      assertThat(script.start().waitFor()).isEqualTo(1);

      assertThat(holder.endInput().code()).isZero();
      assertThat(script.start().waitFor()).isZero();
    }
  }
}
