package dev.soloist.spring.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.LockEvent;
import dev.soloist.LockListener;
import dev.soloist.spring.scheduling.SingletonJob;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** An application on Boot's own scheduler gets SIGTERM in the middle of a job. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "It has no SIGTERM")
class SigtermTest {
  private Process process;

  /** Its job ends when its input does. */
  @EnableScheduling
  @ImportAutoConfiguration({
    LifecycleAutoConfiguration.class,
    TaskSchedulingAutoConfiguration.class,
    SoloistAutoConfiguration.class
  })
  static class Application {
    private static final CountDownLatch END = new CountDownLatch(1);

    public static void main(String[] args) throws IOException {
      SpringApplication.run(new Class<?>[] {Application.class, Outcomes.class}, args);
      System.out.println("ready");
      System.in.read();
      END.countDown();
    }

    @Scheduled(fixedRateString = "P3650D")
    @SingletonJob(name = "job")
    void run() throws InterruptedException {
      System.out.println("started");
      END.await();
    }

    @EventListener(ContextClosedEvent.class)
    void closing() {
      System.out.println("closing");
    }
  }

  static class Outcomes implements LockListener {
    @Override
    public void onEvent(LockEvent event) {
      event.result().ifPresent(result -> System.out.println(result.outcome().orElseThrow()));
    }
  }

  @AfterEach
  void endTheProcess() throws InterruptedException {
    process.destroyForcibly().waitFor();
  }

  /** Boot takes virtual threads where the JDK has them. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "--soloist.drain-timeout=5m",
        "--soloist.drain-timeout=50ms --spring.threads.virtual.enabled=true"
            + " --spring.task.scheduling.shutdown.await-termination=true"
            + " --spring.task.scheduling.shutdown.await-termination-period=5m"
      })
  void jobThatIsGivenTheTimeFinishes(String options) throws Exception {
    terminateDuringTheJob(options);
    assertThat(process.waitFor(1, TimeUnit.SECONDS)).as("exited before its job ended").isFalse();

    process.getOutputStream().close();

    assertThat(process.inputReader().lines()).containsExactly("SUCCEEDED");
  }

  @Test
  void jobThatOutlastsTheDrainTimeStaysUnfinished() throws Exception {
    terminateDuringTheJob("--soloist.drain-timeout=500ms");

    assertThat(process.inputReader().lines()).containsExactly("UNFINISHED");
  }

  private void terminateDuringTheJob(String options) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                Application.class.getName(),
                "--soloist.url=memory:",
                "--spring.main.web-application-type=none",
                "--spring.main.banner-mode=off",
                "--logging.level.root=off",
                "--spring.lifecycle.timeout-per-shutdown-phase=50ms"));
    command.addAll(List.of(options.split(" ", -1)));
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
    assertThat(new String[] {process.inputReader().readLine(), process.inputReader().readLine()})
        .containsExactlyInAnyOrder("started", "ready");

    // Through the handle, since Process.destroy also closes the pipes.
    process.toHandle().destroy();
    assertThat(process.inputReader().readLine()).isEqualTo("closing");
  }
}
