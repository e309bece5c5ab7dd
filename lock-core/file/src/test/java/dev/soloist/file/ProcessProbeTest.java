package dev.soloist.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.soloist.file.ProcessProbe.Liveness;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProcessProbeTest {
  @TempDir Path proc;

  @Test
  void killedProcessThatNobodyReapsIsDead() throws Exception {
    Process parent = new ProcessBuilder("sh", "-c", "sleep 120 & echo $!; exec sleep 120").start();
    try {
      String pid = parent.inputReader(UTF_8).readLine();
      Path stat = Path.of("/proc", pid, "stat");
      String start = Files.readString(stat).split(" ", -1)[21];
      String note =
          ProcessProbe.SYSTEM
              .self()
              .replaceFirst("pid=\\d+,start=\\d+", "pid=" + pid + ",start=" + start);
      // Until the shell has become sleep, it would reap its child.
      await()
          .atMost(Steps.PATIENCE)
          .until(
              () -> Files.readString(Path.of("/proc/" + parent.pid() + "/comm")).equals("sleep\n"));
      assertThat(ProcessProbe.SYSTEM.probe(note)).isEqualTo(Liveness.ALIVE);
      parent.children().forEach(ProcessHandle::destroyForcibly);
      await().atMost(Steps.PATIENCE).until(() -> Files.readString(stat).contains(") Z "));
      assertThat(ProcessProbe.SYSTEM.probe(note)).isEqualTo(Liveness.DEAD);
    } finally {
      parent.children().forEach(ProcessHandle::destroyForcibly);
      parent.destroyForcibly();
    }
  }

  @Test
  void processWhoseMainThreadEndedIsAlive() throws Exception {
    ProcessProbe probe = probeOn("rw");
    writeStat(8, "Z", 3);
    assertThat(probe.probe(neighbour(probe))).isEqualTo(Liveness.ALIVE);
  }

  @ParameterizedTest
  @CsvSource({"rw, DEAD", "'rw,hidepid=invisible', UNKNOWN"})
  void missingProcessIsDeadUnlessProcessesCanBeHidden(String mountOptions, Liveness expected)
      throws Exception {
    ProcessProbe probe = probeOn(mountOptions);
    assertThat(probe.probe(neighbour(probe))).isEqualTo(expected);
  }

  @Test
  void procOfAnotherPidNamespaceIsNotTrusted() throws Exception {
    String note = neighbour(probeOn("rw"));
    writeStat(1, "S", 1);
    ProcessProbe probe = new ProcessProbe(proc, 1);
    assertThat(probe.works()).isFalse();
    assertThat(probe.probe(note)).isEqualTo(Liveness.UNKNOWN);
  }

  @Test
  void withoutProcOnlyThisProcessIsKnown() {
    ProcessProbe probe = new ProcessProbe(proc, 7);
    assertThat(probe.probe(probe.self())).isEqualTo(Liveness.ALIVE);
    assertThat(probe.probe(new ProcessProbe(proc, 7).self())).isEqualTo(Liveness.UNKNOWN);
  }

  private ProcessProbe probeOn(String mountOptions) throws IOException {
    writeStat(7, "S", 1);
    Files.createSymbolicLink(proc.resolve("self"), Path.of("7"));
    Files.createSymbolicLink(
        Files.createDirectory(proc.resolve("7/ns")).resolve("pid"), Path.of("pid:[42]"));
    Files.writeString(proc.resolve("7/mounts"), "proc /proc proc " + mountOptions + " 0 0\n");
    Files.writeString(
        Files.createDirectories(proc.resolve("sys/kernel/random")).resolve("boot_id"), "b\n");
    Files.writeString(proc.resolve("sys/kernel/hostname"), "web-1\n");
    return new ProcessProbe(proc, 7);
  }

  private void writeStat(int pid, String state, int threads) throws IOException {
    Files.writeString(
        Files.createDirectory(proc.resolve(Integer.toString(pid))).resolve("stat"),
        pid + " (odd) name) " + state + " 0".repeat(16) + " " + threads + " 0 500 0\n");
  }

  private static String neighbour(ProcessProbe probe) {
    return probe.self().replace("pid=7,", "pid=8,");
  }
}
