package dev.soloist.internal.dashboard;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class CachedTest {
  private final AtomicLong now = new AtomicLong();
  private final AtomicInteger readings = new AtomicInteger();

  private void pass(int seconds) {
    now.addAndGet(SECONDS.toNanos(seconds));
  }

  @Test
  void viewersShareAReadingUntilItIsOldOrTheStoreWasChanged() {
    Cached<Integer> cached = new Cached<>(readings::incrementAndGet, now::get);

    assertThat(cached.get()).isEqualTo(1);
    assertThat(cached.get()).isEqualTo(1);
    pass(1);
    assertThat(cached.get()).isEqualTo(2);
    cached.outdate();
    assertThat(cached.get()).isEqualTo(3);
  }

  @Test
  void nobodyWaitsForASlowReadingWhileThereIsARecentOne() {
    Semaphore answers = new Semaphore(1);
    Cached<Integer> cached =
        new Cached<>(
            () -> {
              answers.acquireUninterruptibly();
              pass(2);
              return readings.incrementAndGet();
            },
            now::get);

    assertThat(cached.get()).isEqualTo(1);
    pass(8);
    assertThat(cached.get()).isEqualTo(1);
    answers.release();
    await().until(() -> cached.get() == 2);
  }

  @Test
  void aFailureReplacesTheLastReadingAndIsTriedAgain() {
    Cached<Integer> cached =
        new Cached<>(
            () -> {
              if (readings.incrementAndGet() == 2) {
                throw new IllegalStateException("down");
              }
              return readings.get();
            },
            now::get);

    assertThat(cached.get()).isEqualTo(1);
    pass(1);
    assertThatIllegalStateException().isThrownBy(cached::get).withMessage("down");
    pass(1);
    assertThat(cached.get()).isEqualTo(3);
  }
}
