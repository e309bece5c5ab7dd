package dev.soloist.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChildProcessTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  @ParameterizedTest
  @ValueSource(ints = {3, -3})
  void faketimeSkewsTheWallClockAlone(int hours) throws IOException {
    Duration skew = Duration.ofHours(hours);
    Instant before = Instant.now();
    long nanosBefore = System.nanoTime();
    Process child = java(Clocks.class, Faketime.environment(skew));
    Instant wall = Instant.parse(child.inputReader().readLine());
    long nanos = Long.parseLong(child.inputReader().readLine());
    assertThat(wall.minus(skew)).isBetween(before, Instant.now());
    assertThat(nanos).isBetween(nanosBefore, System.nanoTime());
  }

  @Test
  void pausedProcessAnswersOnlyAfterThePause() throws IOException {
    Process cat = new ProcessBuilder("cat").start();
    try {
      Pause pause = Pause.of(cat);
      cat.outputWriter().write("hello\n");
      cat.outputWriter().flush();
      await().during(Duration.ofMillis(200)).until(() -> !cat.inputReader().ready());
      pause.close();
      assertThat(cat.inputReader().readLine()).isEqualTo("hello");
    } finally {
      cat.destroyForcibly();
    }
  }

  @Test
  void killedJvmLeavesNeitherItsPausedServerNorItsFolder() throws IOException {
    Process child = java(PausedPostgres.class, Map.of());
    Path folder;
    List<ProcessHandle> started;
    try {
      folder = Path.of(child.inputReader().readLine());
      started = child.descendants().toList();
      assertThat(folder).isDirectory();
      // The server, its background processes, the janitor and the keeper of the pause.
      assertThat(started).hasSizeGreaterThan(4);
      assertThat(started).filteredOn(p -> state(p) != 'T').hasSizeLessThan(4);
    } finally {
      child.destroyForcibly();
    }
    await().atMost(PATIENCE).until(() -> !Files.exists(folder));
    await().atMost(PATIENCE).until(() -> started.stream().allMatch(p -> state(p) == 'Z'));
  }

  /** An orphan that has ended stays a zombie where nobody reaps it, so both count as Z. */
  private static char state(ProcessHandle process) {
    try {
      String stat = Files.readString(Path.of("/proc/" + process.pid() + "/stat"));
      return stat.charAt(stat.lastIndexOf(')') + 2);
    } catch (IOException gone) {
      return 'Z';
    }
  }

  private static Process java(Class<?> main, Map<String, String> environment) throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    ProcessBuilder builder = new ProcessBuilder(java, "-XX:TieredStopAtLevel=1", main.getName());
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    builder.environment().putAll(environment);
    return builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
  }

  static final class Clocks {
    public static void main(String[] args) {
      System.out.println(Instant.now());
      System.out.println(System.nanoTime());
    }
  }

  static final class PausedPostgres {
    public static void main(String[] args) throws IOException {
      PostgresServer postgres = PostgresServer.launch();
      postgres.pause();
      System.out.println(postgres.folder());
      System.in.readAllBytes();
    }
  }
}
