package dev.soloist.cli;

import dev.soloist.Outcome;
import dev.soloist.jobs.HistoryEntry;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** How times, counts and failures appear in listings. */
final class Formats {
  private Formats() {}

  /** Returns the two largest units, such as {@code 3h05m}. */
  static String duration(Duration value) {
    if (value.isNegative()) {
      return duration(Duration.ZERO);
    }
    if (value.toDays() > 0) {
      return String.format(Locale.ROOT, "%dd%02dh", value.toDays(), value.toHoursPart());
    }
    if (value.toHours() > 0) {
      return String.format(Locale.ROOT, "%dh%02dm", value.toHours(), value.toMinutesPart());
    }
    if (value.toMinutes() > 0) {
      return String.format(Locale.ROOT, "%dm%02ds", value.toMinutes(), value.toSecondsPart());
    }
    return value.toSeconds() > 0
        ? String.format(Locale.ROOT, "%d.%ds", value.toSeconds(), value.toMillisPart() / 100)
        : value.toMillis() + "ms";
  }

  /** Returns the time from one moment to another, which may be unknown. */
  static String between(Instant start, @Nullable Instant end) {
    return end == null ? "-" : duration(Duration.between(start, end));
  }

  /** Keeps the milliseconds, so that a firing can be pasted into {@code rerun}. */
  static String instant(@Nullable Instant time) {
    return time == null ? "-" : time.truncatedTo(ChronoUnit.MILLIS).toString();
  }

  static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }

  /** Returns what went wrong in a run that is over, on one line; nothing if it succeeded. */
  static String failure(HistoryEntry.Attempt run) {
    if (run.outcome() == Outcome.UNFINISHED) {
      return "crashed or cut off";
    } else if (run.outcome() == Outcome.FAILED && run.exitCode().isPresent()) {
      return "exit code " + run.exitCode().getAsInt();
    }
    return run.exceptionClass().orElse(run.outcome() == Outcome.LOST ? "its lease ended" : "")
        + run.exceptionMessage().map(text -> ": " + text).orElse("");
  }
}
