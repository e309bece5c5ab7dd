package dev.soloist.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {

  @ParameterizedTest
  @CsvSource({
    "30s, PT30S",
    "' 30 S ', PT30S",
    "pt30s, PT30S",
    "500ms, PT0.5S",
    "1h 30m, PT1H30M",
    "10 minutes, PT10M",
    "2d, PT48H",
    "0, PT0S"
  })
  void durationsAreReadAsPeopleTypeThem(String text, Duration expected) {
    assertThat(Settings.duration("lease", text)).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "30", "-5s", "PT-5S", "5 fortnights", "1.5h", "5s!", "999999999999d"})
  void anUnclearDurationNamesTheSetting(String text) {
    assertThatThrownBy(() -> Settings.duration("lease", text))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageStartingWith("lease must be");
  }

  @Test
  void namesAreMeasuredInUtf8Bytes() {
    assertThat(Settings.name("name", "😀".repeat(128))).hasSize(256);
    assertThatThrownBy(() -> Settings.name("name", "é".repeat(256) + "a"))
        .hasMessageContaining("513");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "a\nb", "a\u001b[2J", "\u0085", "\ud83d"})
  void aBadNameIsRefusedWithoutEchoingItsControlCharacters(String name) {
    assertThatThrownBy(() -> Settings.name("name", name)).message().matches("\\p{Print}+");
  }
}
