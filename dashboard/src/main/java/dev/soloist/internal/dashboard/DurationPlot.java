package dev.soloist.internal.dashboard;

import static dev.soloist.internal.dashboard.Timeline.percent;

import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;

/** One column for each run, oldest first, as high as the run was long. */
final class DurationPlot {
  private static final int FEWEST_COLUMNS = 20;

  final List<Run> runs;
  final Duration median;
  final Duration longest;

  /** The top of the axis: a round duration that has a round half. */
  final Duration top;

  DurationPlot(List<Run> all) {
    runs = all.stream().filter(run -> run.duration().isPresent()).toList();
    List<Duration> sorted = runs.stream().flatMap(run -> run.duration().stream()).sorted().toList();
    median = sorted.isEmpty() ? Duration.ZERO : sorted.get((sorted.size() - 1) / 2);
    longest = sorted.isEmpty() ? Duration.ZERO : sorted.get(sorted.size() - 1);
    long unit = longest.toHours() > 0 ? 3_600_000 : longest.toSeconds() > 60 ? 60_000 : 1;
    top =
        Duration.ofMillis(
            LongStream.iterate(unit, power -> power * 10)
                .limit(10)
                .flatMap(power -> LongStream.of(2, 4, 6, 8, 10).map(digit -> digit * power))
                .filter(round -> round >= longest.toMillis())
                .findFirst()
                .orElse(longest.toMillis()));
  }

  /** Returns a place within a column, from 0 at its left to 1 at its right. */
  String x(int column, double within) {
    return percent((column + within) / Math.max(FEWEST_COLUMNS, runs.size()));
  }

  String y(Run run) {
    return percent(1 - share(run));
  }

  String height(Run run) {
    return percent(share(run));
  }

  private double share(Run run) {
    return Math.max(
        0.015, (double) run.duration().orElseThrow().toMillis() / (double) top.toMillis());
  }
}
