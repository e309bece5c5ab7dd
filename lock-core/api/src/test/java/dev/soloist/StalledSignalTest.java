package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Whatever stalls while one holder is told of its loss, the next holder is told of its own. */
class StalledSignalTest {
  private static final Duration SHORT = Duration.ofMillis(50);

  private final MemoryLockStore store = new MemoryLockStore();
  private final Locker locker = Locker.builder(store).build();
  private final CompletableFuture<Void> unstall = new CompletableFuture<>();

  @AfterEach
  void close() {
    unstall.complete(null);
    locker.close();
  }

  private static void loseSoon(Lease lease) {
    lease.restartHoldLimits(Duration.ZERO, SHORT);
  }

  private static void assertReached(CountDownLatch latch) throws InterruptedException {
    assertThat(latch.await(20, TimeUnit.SECONDS)).isTrue();
  }

  private void assertAnotherLossIsHeard() throws InterruptedException {
    CountDownLatch heard = new CountDownLatch(1);
    Lease other = locker.acquire("other");
    other.onLost(heard::countDown);
    loseSoon(other);
    assertReached(heard);
  }

  @Test
  void aLogThatStalls() throws InterruptedException {
    CountDownLatch stalled = new CountDownLatch(1);
    Handler fullPipe =
        new Handler() {
          @Override
          public void publish(LogRecord line) {
            if (line.getMessage().contains("'logged' lost")) {
              stalled.countDown();
              unstall.join();
            }
          }

          @Override
          public void flush() {}

          @Override
          public void close() {}
        };
    Logger log = Logger.getLogger("dev.soloist");
    log.addHandler(fullPipe);
    try {
      loseSoon(locker.acquire("logged"));
      assertReached(stalled);
      assertAnotherLossIsHeard();
    } finally {
      log.removeHandler(fullPipe);
    }
  }

  /** An interrupt closes the channel that its thread is in, and waits for that. */
  @Test
  void anInterruptThatStalls() throws InterruptedException {
    CountDownLatch stalled = new CountDownLatch(1);
    JobRun run = locker.jobs().begin("download", Firing.manual(), JobOptions.defaults());
    InputStream download =
        new InputStream() {
          @Override
          public int read(byte[] into, int offset, int length) {
            return read();
          }

          @Override
          public int read() {
            loseSoon(run.lease());
            unstall.join();
            return -1;
          }

          @Override
          public void close() {
            stalled.countDown();
            unstall.join();
          }
        };
    new Thread(
            new FutureTask<>(
                () ->
                    run.execute(
                        lease -> Channels.newChannel(download).read(ByteBuffer.allocate(1)))))
        .start();
    assertReached(stalled);
    assertAnotherLossIsHeard();
  }

  @Test
  void workThatSynchronizesOnItsLease() throws InterruptedException {
    Lease lease = locker.acquire("a");
    synchronized (lease) {
      loseSoon(lease);
      assertAnotherLossIsHeard();
    }
  }

  @Test
  void callbacksThatStall() throws InterruptedException {
    for (int i = 0; i < 20; i++) {
      Lease lease = locker.acquire("lock-" + i);
      lease.onLost(unstall::join);
      loseSoon(lease);
    }
    await().until(() -> locker.heldLeases() == 0);
    assertAnotherLossIsHeard();
  }

  @Test
  void closingLetsACallbackFinishBeforeTheLockIsFree() {
    AtomicBoolean takenWhenTold = new AtomicBoolean();
    locker
        .acquire("a")
        .onLost(
            () -> {
              // Stands for the time that work takes to stop.
              LockSupport.parkNanos(SHORT.toNanos());
              takenWhenTold.set(!store.inspect("a").holders().isEmpty());
            });
    locker.close();
    assertThat(takenWhenTold).isTrue();
  }
}
