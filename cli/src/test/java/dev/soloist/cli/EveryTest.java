package dev.soloist.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Firing;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EveryTest {

  @ParameterizedTest
  @CsvSource({
    "PT1M, 1, 29",
    "PT2M, 1, 29",
    "PT5M, 5, 149",
    "PT1H, 5, 149",
    "PT1H, 1, 29",
    "PT24H, 5, 149"
  })
  void hostsAgreeAtEveryMinuteThatACrontabCanName(
      Duration period, int stepMinutes, int toleranceSeconds) {
    Instant midnight = Instant.parse("2026-03-29T00:00:00Z");
    for (int minute = 0; minute < 24 * 60; minute += stepMinutes) {
      Instant due = midnight.plus(Duration.ofMinutes(minute));
      Firing firing = Every.firing(period, due);

      assertThat(Every.firing(period, due.minusSeconds(toleranceSeconds))).isEqualTo(firing);
      assertThat(Every.firing(period, due.plusSeconds(toleranceSeconds))).isEqualTo(firing);
      assertThat(Every.firing(period, due.plus(period)).time())
          .contains(firing.time().orElseThrow().plus(period));
    }
  }
}
