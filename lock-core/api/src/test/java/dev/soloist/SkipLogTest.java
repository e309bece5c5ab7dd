package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.api.Test;

class SkipLogTest {
  private static final Instant TICK = Instant.parse("2026-01-01T00:00:00Z");

  @Test
  void aFiringThatRanElsewhereIsSkippedQuietly() {
    assertThat(warningsOfSkip(TICK)).doesNotContain("skip-log");
  }

  @Test
  void aFiringThatWasPassedOverIsSkippedLoudly() {
    assertThat(warningsOfSkip(TICK.minusSeconds(1))).contains("skip-log", "may not have run");
  }

  @Test
  void anOlderFiringThatIsKnownToHaveRunIsSkippedQuietly() {
    MemoryLockStore store = new MemoryLockStore();
    try (Locker fast = Locker.builder(store).build();
        Locker slow = Locker.builder(store).build()) {
      fast.jobs().run("skip-log", Firing.at(TICK.plusSeconds(1)), lease -> {});
      slow.jobs().run("skip-log", Firing.at(TICK), lease -> {});
      try (Warnings warnings = new Warnings()) {
        for (int tick = 2; tick < 5; tick++) {
          fast.jobs().run("skip-log", Firing.at(TICK.plusSeconds(tick)), lease -> {});
          Firing behind = Firing.at(TICK.plusSeconds(tick - 1));
          assertThat(slow.jobs().run("skip-log", behind, lease -> {}).ran()).isFalse();
          assertThat(fast.jobs().run("skip-log", behind, lease -> {}).ran()).isFalse();
        }
        assertThat(warnings.text()).doesNotContain("skip-log");
      }
    }
  }

  private static String warningsOfSkip(Instant firing) {
    try (Warnings warnings = new Warnings();
        Locker locker = Locker.builder(new MemoryLockStore()).build()) {
      locker.jobs().run("skip-log", Firing.at(TICK), lease -> {});
      assertThat(locker.jobs().run("skip-log", Firing.at(firing), lease -> {}).skipReason())
          .contains(SkipReason.ALREADY_RUN);
      return warnings.text();
    }
  }
}
