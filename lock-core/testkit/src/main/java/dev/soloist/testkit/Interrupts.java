package dev.soloist.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Lease;
import dev.soloist.LockInterruptedException;
import dev.soloist.LockOptions;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** Interrupts that land in the middle of a store's calls. */
final class Interrupts {
  private Interrupts() {}

  /** Takes and frees a shared lock over and over, on a thread that is interrupted at random. */
  static void whileTaking(Locker locker, String name) throws Exception {
    Background<Integer> worker =
        new Background<>(
            () -> {
              int granted = 0;
              for (int i = 0; i < 60; i++) {
                Thread.interrupted();
                try (Lease unused = locker.acquire(name, LockOptions.defaults().shared())) {
                  granted++;
                } catch (LockInterruptedException | LockStoreException e) {
                  assertThat(Thread.interrupted()).as("interrupt flag after %s", e).isTrue();
                }
              }
              return granted;
            });
    Random random = new Random(1);
    for (int i = 0; i < 2_000 && !worker.isDone(); i++) {
      worker.interrupt();
      LockSupport.parkNanos(random.nextInt(2_000_000));
    }
    worker.result();
  }
}
