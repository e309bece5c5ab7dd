package dev.soloist.postgres;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * Reads a line of tab-separated fields from left to right. Empty stands for null, and times are in
 * microseconds. A field that does not fit is an {@link IllegalArgumentException}.
 */
final class Fields {
  private final String line;
  private int position;

  Fields(String line) {
    this.line = line;
  }

  String text() {
    if (position > line.length()) {
      throw new IllegalArgumentException("a field is missing");
    }
    int tab = line.indexOf('\t', position);
    String field = line.substring(position, tab < 0 ? line.length() : tab);
    position += field.length() + 1;
    return field;
  }

  /** Returns all that is left, with any tabs. */
  String rest() {
    return line.substring(position);
  }

  @Nullable String optionalText() {
    String field = text();
    return field.isEmpty() ? null : field;
  }

  long number() {
    return Long.parseLong(text());
  }

  int integer() {
    return Integer.parseInt(text());
  }

  boolean flag() {
    return text().equals("t");
  }

  Duration duration() {
    return Duration.of(number(), ChronoUnit.MICROS);
  }

  @Nullable Duration optionalDuration() {
    String field = optionalText();
    return field == null ? null : Duration.of(Long.parseLong(field), ChronoUnit.MICROS);
  }

  Instant time() {
    return Instant.EPOCH.plus(duration());
  }

  @Nullable Instant optionalTime() {
    Duration sinceEpoch = optionalDuration();
    return sinceEpoch == null ? null : Instant.EPOCH.plus(sinceEpoch);
  }
}
