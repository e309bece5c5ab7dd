package dev.soloist.demo;

import dev.soloist.demo.Journal.Run;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The runs of some consecutive ticks. */
record Tally(List<Run> runs, long firstTick, int ticks) {

  /** Drops the runs of other ticks. */
  Tally {
    runs =
        runs.stream()
            .filter(run -> run.tick() >= firstTick && run.tick() < firstTick + ticks)
            .toList();
  }

  long overlaps() {
    return runs.stream().filter(Run::overlapping).count();
  }

  long successes() {
    return runs.stream().filter(run -> !run.threw()).count();
  }

  long missedTicks() {
    return ticks - runs.stream().map(Run::tick).distinct().count();
  }

  @Override
  public String toString() {
    Map<String, Long> byReplica =
        runs.stream()
            .collect(Collectors.groupingBy(Run::replica, TreeMap::new, Collectors.counting()));
    String shares =
        byReplica.entrySet().stream()
            .map(share -> share.getKey() + ": " + share.getValue())
            .collect(Collectors.joining(", "));
    return String.format(Locale.ROOT, "%2d runs in %d ticks", runs.size(), ticks)
        + (runs.isEmpty() ? "" : " (" + shares + ")")
        + (overlaps() == 0 ? "" : ", " + overlaps() + " overlapping")
        + (missedTicks() == 0 ? "" : ", " + missedTicks() + " without a run");
  }
}
