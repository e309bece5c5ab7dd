package dev.soloist.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.soloist.cli.TypedTimes.Span;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TypedTimesTest {
  private static final Instant NOW = Instant.parse("2026-03-01T23:30:00Z");
  private static final Instant TWO = Instant.parse("2026-03-01T02:00:00Z");
  private static final List<ZoneId> BERLIN = List.of(ZoneId.of("Europe/Berlin"));
  private static final TypedTimes OF_A_BERLIN_JOB = new TypedTimes(BERLIN, false, NOW);

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2026-03-01T02:00:00Z",
        "2026-03-01t02:00z",
        " 2026-03-01  2:00 UTC ",
        "2026/3/1 02:00:00,000 gmt",
        "2026-03-01 03:00+01",
        "2026-03-01 03:00:00 +0100",
        "2026-03-01 03:00 UTC+1",
        "2026-02-28T21:00-05:00",
        "2026-03-01 03:00 europe/berlin",
        "2026-03-01T03:00+01:00[Europe/Berlin]",
        "Yesterday 03:00 Europe/Berlin",
        "21h30m ago",
        "1290m"
      })
  void readsOneMomentInManySpellings(String text) {
    assertThat(OF_A_BERLIN_JOB.read("--from", text)).isEqualTo(Span.at(TWO));
  }

  @Test
  void aTimeWithoutAnOffsetIsReadWhereItHasOneMeaning() {
    assertThat(new TypedTimes(List.of(ZoneOffset.UTC), false, NOW).read("", "2026-03-01 02:00"))
        .isEqualTo(Span.at(TWO));
    assertThat(new TypedTimes(BERLIN, true, NOW).read("", "2026-03-01 03:00"))
        .isEqualTo(Span.at(TWO));
  }

  @Test
  void aDateIsTheJobsWholeDayEvenWhenTheClocksChange() {
    assertThat(OF_A_BERLIN_JOB.read("--to", "2026-03-29"))
        .isEqualTo(
            new Span(
                Instant.parse("2026-03-28T23:00:00Z"), Instant.parse("2026-03-29T21:59:59.999Z")));
    assertThat(OF_A_BERLIN_JOB.read("--to", "today").first()).isEqualTo("2026-03-01T23:00:00Z");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2026-03-01 02:00 | 01:00:00Z in the job's zone Europe/Berlin, or 2026-03-01T02:00:00Z in UTC
          01/03/2026 | the day or the month
          02:00 | which day
          2026-02-30 | not in the calendar
          2026-03-01 25:00Z | not in the calendar
          2026-03-01 02:00 CST | ambiguous zone
          2026-03-29 02:30 Europe/Berlin | does not exist
          2026-10-25 02:30 Europe/Berlin | +02:00 or +01:00
          soon | not a time
          """)
  void namesWhatIsAmbiguousOrWrong(String text, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> OF_A_BERLIN_JOB.read("--firing", text))
        .withMessageStartingWith("--firing")
        .withMessageContaining(cause);
  }
}
