package dev.soloist.redis;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class DiscoveryTest {
  @Test
  void aFailureRightAfterARoutineQuestionIsStillLookedInto() {
    AtomicInteger asked = new AtomicInteger();
    Discovery<Integer> discovery =
        new Discovery<>(asked::incrementAndGet, Duration.ZERO, Support.LONG);
    Support.eventually().until(() -> discovery.get() > 1);
    int routine = discovery.get();

    discovery.refresh();

    assertThat(asked).hasValue(routine + 1);
  }
}
