package dev.soloist.spring.boot.aot;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.soloist.Lease;
import dev.soloist.Locker;
import dev.soloist.Outcome;
import dev.soloist.servers.Ports;
import dev.soloist.servers.RedisServer;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplicationAotProcessor;

/** Takes the two steps of {@code spring-boot:process-aot}, and runs the result. */
class AotTest {
  /** The service has no database, and does not use Spring's own Redis client. */
  private static final Pattern LEFT_OUT =
      Pattern.compile(
          "/(HikariCP|h2|lettuce-core|mongodb-driver-[a-z]+|spring-[a-z-]*(jdbc|mongodb|redis|sql|keyvalue))-\\d");

  @TempDir Path folder;
  private final List<Process> processes = new ArrayList<>();
  private final HttpClient http = HttpClient.newHttpClient();
  private final int port = Ports.free();

  @AfterEach
  void endProcesses() {
    processes.forEach(process -> process.destroyForcibly().onExit().join());
  }

  @Test
  @Timeout(value = 10, unit = MINUTES)
  void generatedCodeCompilesAndRunsGuarded() throws Exception {
    generate();
    compile();

    try (RedisServer redis = RedisServer.launch();
        Locker rival = Locker.open(redis.url())) {
      Process service =
          java(
              "-Dspring.aot.enabled=true",
              AotService.class.getName(),
              "--soloist.url=" + redis.url(),
              "--soloist.jobs.billing.lease=1m",
              "--server.address=127.0.0.1",
              "--server.port=" + port,
              "--management.endpoints.web.exposure.include=health,metrics,soloist");
      awaitOutput(service, "ready, from generated code: true");

      awaitOutput(service, "scheduled method under");
      awaitOutput(service, "Quartz job under");
      awaitOutput(service, "leader under outbox");
      assertThat(output()).contains("scheduled method under billing", "Quartz job under report");
      await().atMost(1, MINUTES).until(() -> succeeded(rival, "billing"));
      await().atMost(1, MINUTES).until(() -> succeeded(rival, "report"));
      assertThat(get("pay")).isEqualTo("paid under payment");
      try (Lease held = rival.acquire("payment")) {
        assertThat(get("pay")).doesNotContain("paid");
        assertThat(get("actuator/soloist/payment")).contains("\"token\":" + held.token());
      }
      assertThat(get("actuator/health")).contains("\"UP\"");
      assertThat(get("actuator/metrics")).contains("soloist.held", "soloist.acquired");

      service.getOutputStream().close();
      assertThat(service.waitFor()).as(output()).isZero();
    }
  }

  /** No store is named: a build has none. */
  private void generate() throws Exception {
    Process processor =
        java(
            SpringApplicationAotProcessor.class.getName(),
            AotService.class.getName(),
            folder.resolve("sources").toString(),
            folder.resolve("resources").toString(),
            folder.resolve("classes").toString(),
            "dev.soloist",
            "aot-service",
            "--management.endpoints.web.exposure.include=health,metrics,soloist");
    assertThat(processor.waitFor()).as(output()).isZero();
  }

  private void compile() throws IOException {
    String classes = folder.resolve("classes").toString();
    List<String> arguments =
        new ArrayList<>(List.of("-proc:none", "-parameters", "-cp", classPath(), "-d", classes));
    try (Stream<Path> files = Files.walk(folder.resolve("sources"))) {
      files.filter(Files::isRegularFile).map(Path::toString).forEach(arguments::add);
    }
    ByteArrayOutputStream messages = new ByteArrayOutputStream();
    int result =
        ToolProvider.getSystemJavaCompiler()
            .run(null, messages, messages, arguments.toArray(String[]::new));
    assertThat(result).as(messages.toString(Charset.defaultCharset())).isZero();
  }

  private String classPath() {
    return Stream.concat(
            Stream.of("classes", "resources").map(name -> folder.resolve(name).toString()),
            Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getProperty("java.class.path"))
                .filter(LEFT_OUT.asPredicate().negate()))
        .collect(Collectors.joining(File.pathSeparator));
  }

  private Process java(String... arguments) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classPath()));
    command.addAll(List.of(arguments));
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("log").toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("SOLOIST_"));
    Process process = builder.start();
    processes.add(process);
    return process;
  }

  private String output() throws IOException {
    return Files.readString(folder.resolve("log"));
  }

  private void awaitOutput(Process process, String text) throws IOException {
    await().atMost(3, MINUTES).until(() -> !process.isAlive() || output().contains(text));
    assertThat(output()).contains(text);
  }

  private static boolean succeeded(Locker locker, String job) {
    return locker.admin().inspect(job).runs().stream()
        .anyMatch(run -> run.outcome() == Outcome.SUCCEEDED);
  }

  private String get(String path) throws Exception {
    URI address = URI.create("http://127.0.0.1:" + port + "/" + path);
    return http.send(HttpRequest.newBuilder(address).build(), BodyHandlers.ofString()).body();
  }
}
