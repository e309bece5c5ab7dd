package dev.soloist.examples.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class SharedWithScriptsTest {
  @Test
  void aScriptIsKeptOutDuringTheExport(@TempDir Path folder) {
    List<Integer> codes = new ArrayList<>();

    new SharedWithScripts().export(folder.toString(), () -> codes.add(script(folder)));
    codes.add(script(folder));

    assertThat(codes).containsExactly(1, 0);
  }

  private static int script(Path folder) {
    try {
      Process flock = new ProcessBuilder("flock", "-n", folder + "/export.lock", "true").start();
      return flock.onExit().join().exitValue();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
