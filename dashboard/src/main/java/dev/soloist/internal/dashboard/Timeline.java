package dev.soloist.internal.dashboard;

import dev.soloist.jobs.Replica;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** Runs on a time axis that ends now, in one lane for each replica and one for missed firings. */
final class Timeline {
  private static final int MOST_TICKS = 6;
  private static final int MOST_IDLE_LANES = 5;
  private static final long DAY = 86_400;
  private static final long[] STEPS = {
    1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, DAY
  };

  final Map<String, List<Run>> lanes = new TreeMap<>();
  final List<Run> missed = new ArrayList<>();
  final List<Instant> ticks = new ArrayList<>();

  /** The script's name for the form of a tick's label. */
  final String tickFormat;

  private final Instant start;
  private final double millis;

  /** Takes the runs oldest first. A few live replicas get a lane even if they ran nothing. */
  Timeline(List<Run> runs, List<Replica> live, Instant now) {
    if (live.size() <= MOST_IDLE_LANES) {
      live.forEach(replica -> lanes.put(Words.replica(replica.owner()), new ArrayList<>()));
    }
    for (Run run : runs) {
      run.attempt()
          .map(
              attempt ->
                  lanes.computeIfAbsent(Words.replica(attempt.owner()), name -> new ArrayList<>()))
          .orElse(missed)
          .add(run);
    }
    Instant end =
        runs.stream()
            .map(Run::end)
            .filter(now::isBefore)
            .max(Comparator.naturalOrder())
            .orElse(now);
    start = (runs.isEmpty() ? now : runs.get(0).start()).minusSeconds(1);
    Duration span = Duration.between(start, end);
    millis = (double) Math.max(1, span.toMillis());
    long least = span.toSeconds() / MOST_TICKS + 1;
    long step =
        LongStream.of(STEPS)
            .filter(each -> each >= least)
            .findFirst()
            .orElse((least / DAY + 1) * DAY);
    for (long at = (start.getEpochSecond() / step + 1) * step;
        at <= end.getEpochSecond();
        at += step) {
      ticks.add(Instant.ofEpochSecond(at));
    }
    tickFormat = step < 60 ? "seconds" : span.toDays() == 0 ? "minutes" : "days";
  }

  String x(Instant time) {
    return percent(share(start, time));
  }

  String width(Run run) {
    return percent(Math.max(0.002, share(run.start(), run.end())));
  }

  private double share(Instant from, Instant to) {
    return (double) Duration.between(from, to).toMillis() / millis;
  }

  static String percent(double share) {
    return String.format(Locale.ROOT, "%.2f%%", 100 * share);
  }
}
