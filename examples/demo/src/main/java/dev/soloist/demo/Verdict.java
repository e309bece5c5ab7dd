package dev.soloist.demo;

import dev.soloist.demo.Journal.Run;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What the journals show. A tick without a run is no fault: a replica that is killed during a run
 * keeps the lock for the rest of its lease.
 *
 * @param oncePerTick whether a second run in a tick is a fault
 * @param guarded every guarded run, also those while replicas started and stopped
 */
record Verdict(
    Tally unguarded, Tally beforeKill, Tally afterKill, List<Run> guarded, boolean oncePerTick) {

  List<String> faults() {
    List<String> faults = new ArrayList<>();
    Set<Long> ticks = new HashSet<>();
    for (Run run : guarded) {
      String what = run.replica() + " ran the tick of " + Instant.ofEpochSecond(run.tick());
      if (oncePerTick && !ticks.add(run.tick())) {
        faults.add("duplicate: " + what + " again");
      }
      if (run.overlapping()) {
        faults.add("overlap: " + what + " during another run");
      }
    }
    if (unguarded.runs().isEmpty()) {
      faults.add("no runs without Soloist");
    }
    if (beforeKill.runs().isEmpty()) {
      faults.add("no runs before the kill");
    }
    if (afterKill.runs().isEmpty()) {
      faults.add("no runs after the kill");
    }
    return faults;
  }

  List<String> summary() {
    List<String> lines = new ArrayList<>();
    lines.add("Counted from what the job wrote");
    lines.add("  without Soloist  " + unguarded);
    lines.add("  with Soloist     " + beforeKill);
    lines.add("  after the kill   " + afterKill);
    faults().forEach(fault -> lines.add("FAILED, " + fault));
    if (faults().isEmpty()) {
      lines.add(
          "OK: with Soloist "
              + (oncePerTick ? "no tick ran twice, and " : "")
              + "no runs overlapped.");
    }
    return lines;
  }
}
