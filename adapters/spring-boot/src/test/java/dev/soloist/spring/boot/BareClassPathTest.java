package dev.soloist.spring.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Lease;
import dev.soloist.spring.aop.DistributedLock;
import dev.soloist.spring.scheduling.SingletonJob;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** An application with Boot, the starter and nothing optional, in a JVM of its own. */
class BareClassPathTest {
  private static final Pattern KEPT =
      Pattern.compile(
          "/(lock-core/api|adapters/[a-z-]+|verification/boot4)/target/"
              + "|/spring-(boot|boot-autoconfigure|core|beans|context|aop|expression|jcl)-\\d"
              + "|/(commons-logging|micrometer-observation|micrometer-commons)-\\d");

  @EnableAutoConfiguration
  @EnableScheduling
  static class Service {
    static final CountDownLatch RAN = new CountDownLatch(1);

    @Scheduled(fixedRateString = "P3650D")
    @SingletonJob(name = "billing")
    @DistributedLock(key = "ledger")
    public void bill() {
      System.out.println("ran under " + Lease.current().orElseThrow().name());
      RAN.countDown();
    }

    public static void main(String[] arguments) throws InterruptedException {
      try (var context = SpringApplication.run(Service.class, arguments)) {
        RAN.await();
      }
    }
  }

  @TempDir Path folder;

  private String run(String variable, String value, int expectedExit) throws Exception {
    String classPath =
        Pattern.compile(File.pathSeparator)
            .splitAsStream(System.getProperty("java.class.path"))
            .filter(KEPT.asPredicate())
            .collect(Collectors.joining(File.pathSeparator));
    Path log = folder.resolve("log");
    ProcessBuilder builder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                classPath,
                Service.class.getName())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("SOLOIST_"));
    builder.environment().put(variable, value);
    Process process = builder.start();
    try {
      assertThat(process.waitFor(2, TimeUnit.MINUTES)).isTrue();
    } finally {
      process.destroyForcibly();
    }
    String output = Files.readString(log);
    assertThat(process.exitValue()).as(output).isEqualTo(expectedExit);
    return output;
  }

  @Test
  void oneVariableIsEnough() throws Exception {
    assertThat(run("SOLOIST_URL", "memory:", 0))
        .contains("ran under ledger")
        .doesNotContain("WARN");
  }

  @ParameterizedTest
  @ValueSource(strings = {"postgres", "jdbc", "mongodb"})
  void missingStoreModuleIsNamed(String store) throws Exception {
    assertThat(run("SOLOIST_STORE", store, 1))
        .contains("APPLICATION FAILED TO START", "dev.soloist:soloist-" + store)
        .doesNotContain("ran under");
  }
}
