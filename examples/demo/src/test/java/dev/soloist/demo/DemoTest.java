package dev.soloist.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.soloist.Locker;
import dev.soloist.jobs.RegisteredJob;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DemoTest {
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @Test
  void helpNamesTheOptions() {
    assertThat(demo("--help")).isZero();
    assertThat(out.toString()).contains("--store", "--scheduler", "spring");
  }

  @ParameterizedTest
  @CsvSource({
    "--store MEMORY:, one JVM",
    "--store jdbc:h2:mem:demo;PASSWORD=s3cret, one JVM",
    "--store jdbc:h2:./demo, one JVM",
    "--store nonsense, starts with a scheme",
    "--store acme://user:s3cret@127.0.0.1, acme",
    "--store redis://user:s3cret@127.0.0.1:99999, port",
    "redis://user:s3cret@127.0.0.1, --help",
    "--stor=redis://user:it's3cret@127.0.0.1, --help",
    "--scheduler cron, spring",
    "--store, --store"
  })
  void mistakeIsOneLineWithoutThePassword(String args, String hint) {
    assertThat(demo(args.split(" ", -1))).isEqualTo(2);
    assertThat(err.toString()).hasLineCount(1).containsIgnoringCase(hint).doesNotContain("s3cret");
    assertThat(out.toString()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"false", "true"})
  void noReplicaOutlivesTheDemo(boolean sigkill, @TempDir Path temp) throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    ProcessBuilder builder =
        new ProcessBuilder(
            java, "-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir=" + temp, Demo.class.getName());
    builder.environment().remove("SOLOIST_DEMO_STORE");
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    Process demo = builder.redirectErrorStream(true).start();
    try {
      assertThat(demo.inputReader(UTF_8).lines().anyMatch(line -> line.contains("Without Soloist")))
          .isTrue();
      List<ProcessHandle> replicas = demo.children().toList();
      assertThat(replicas).hasSize(3);

      if (sigkill) {
        demo.destroyForcibly();
        await()
            .atMost(Duration.ofMinutes(1))
            .until(() -> replicas.stream().noneMatch(DemoTest::isRunning));
      } else {
        demo.destroy();
        demo.waitFor();
        assertThat(replicas).noneMatch(ProcessHandle::isAlive);
        assertThat(temp).isEmptyDirectory();
      }
    } finally {
      demo.destroyForcibly();
    }
  }

  @Test
  void theDashboardShowsTroubleAndLeavesNoLiveJobInTheUsersStore(@TempDir Path temp)
      throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String url = "marker:" + temp;
    ProcessBuilder builder =
        new ProcessBuilder(
            java, "-XX:TieredStopAtLevel=1", Demo.class.getName(), "--dashboard", "--store", url);
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    Process demo = builder.redirectErrorStream(true).start();
    try (Locker locker = Locker.open(url)) {
      String printed =
          demo.inputReader(UTF_8)
              .lines()
              .takeWhile(line -> !line.contains("Ctrl-C"))
              .collect(joining("\n"));
      assertThat(printed).contains("Dashboard: ", "Password: ");
      String login = "ops:" + printed.replaceFirst("(?s).*Password: +(\\S+).*", "$1");
      HttpRequest overview =
          HttpRequest.newBuilder(
                  URI.create(printed.replaceFirst("(?s).*Dashboard: (\\S+).*", "$1")))
              .header(
                  "Authorization",
                  "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)))
              .build();
      HttpClient client = HttpClient.newHttpClient();
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(
              () ->
                  assertThat(client.send(overview, BodyHandlers.ofString()).body())
                      .contains(
                          "attention failing", "attention overdue", "badge paused", "do=rerun"));

      demo.toHandle().destroy();
      demo.waitFor();
      assertThat(locker.admin().registry()).isNotEmpty().allMatch(RegisteredJob::isRetired);
      assertThat(locker.admin().locks()).isEmpty();
    } finally {
      demo.destroyForcibly();
    }
  }

  /** An orphan that has exited counts as alive until it is reaped, but no longer has a command. */
  private static boolean isRunning(ProcessHandle process) {
    return process.isAlive() && process.info().command().isPresent();
  }

  private int demo(String... args) {
    return Demo.commandLine()
        .setOut(new PrintWriter(out, true))
        .setErr(new PrintWriter(err, true))
        .execute(args);
  }
}
