package dev.soloist.spring.scheduling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.soloist.Holder;
import dev.soloist.Lease;
import dev.soloist.Locker;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

class LeaderProcessesTest {
  @TempDir Path folder;
  @AutoClose private final ChildJvms jvms = new ChildJvms();

  /** Reports on standard output. Once interrupted, its leader returns when its input is closed. */
  @EnableSingletonScheduling
  static class Replica {
    private static final Semaphore MAY_RETURN = new Semaphore(0);
    private static final CompletableFuture<Boolean> READY = new CompletableFuture<>();

    public static void main(String[] args) throws IOException {
      AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
      context.registerBean(
          Locker.class, () -> Locker.builder(args[0]).drainTimeout(Duration.ofMinutes(10)).build());
      context.register(Replica.class);
      context.registerShutdownHook();
      context.refresh();
      System.out.println("ready");
      READY.complete(true);
      System.in.read();
      MAY_RETURN.release();
    }

    @Leader(name = "outbox", lease = "1h")
    void relay(Lease lease) {
      READY.join();
      System.out.println(lease.token());
      try {
        Thread.sleep(Long.MAX_VALUE);
      } catch (InterruptedException e) {
        System.out.println("interrupted, held " + lease.isHeld());
        MAY_RETURN.acquireUninterruptibly();
      }
    }
  }

  private Process replica(String url) throws IOException {
    Process process = jvms.start(Replica.class, url);
    assertThat(process.inputReader().readLine()).isEqualTo("ready");
    return process;
  }

  private static long awaitTerm(Process process, Locker observer) throws IOException {
    long token = Long.parseLong(process.inputReader().readLine());
    Holder leader = observer.admin().inspect("outbox").leader().orElseThrow();
    assertThat(leader.owner().pid()).isEqualTo(process.pid());
    assertThat(leader.token()).isEqualTo(token);
    return token;
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "It has no SIGTERM")
  void aKilledLeaderIsReplacedAndATerminatedOneHandsOverOnceItHasReturned() throws Exception {
    String url = "file:" + folder.toUri().getRawPath();
    try (Locker observer = Locker.open(url)) {
      Process first = replica(url);
      // This ends its main method, after which only its candidacy keeps it alive.
      first.getOutputStream().close();
      long firstToken = awaitTerm(first, observer);
      Process second = replica(url);
      assertThat(second.inputReader().ready()).as("a second leader").isFalse();
      assertThat(first.isAlive()).isTrue();

      first.destroyForcibly();
      long secondToken = awaitTerm(second, observer);
      assertThat(secondToken).isGreaterThan(firstToken);

      Process third = replica(url);
      // Through the handle, since Process.destroy also closes the pipes.
      second.toHandle().destroy();
      assertThat(second.inputReader().readLine()).isEqualTo("interrupted, held false");
      await()
          .during(Duration.ofSeconds(1))
          .until(() -> second.isAlive() && !third.inputReader().ready());

      second.getOutputStream().close();
      assertThat(awaitTerm(third, observer)).isGreaterThan(secondToken);
    }
  }
}
