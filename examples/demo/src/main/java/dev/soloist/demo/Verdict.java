package dev.soloist.demo;

import dev.soloist.demo.Journal.Run;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the journals show. Without catching up, a tick without a run is no fault: a replica that is
 * killed during a run keeps the lock for the rest of its lease.
 *
 * @param makeUp null if the scheduler has no ticks that could be made up for
 * @param oncePerTick whether a second run in a tick is a fault, unless the first threw
 * @param guarded every guarded run, also those while replicas started and stopped
 */
record Verdict(
    Tally unguarded,
    Tally beforeKill,
    Tally afterKill,
    @Nullable MakeUp makeUp,
    List<Run> guarded,
    boolean oncePerTick) {

  List<String> faults() {
    List<String> faults = new ArrayList<>();
    Set<Long> ticks = new HashSet<>();
    for (Run run : guarded) {
      String what = run.replica() + " ran the tick of " + Instant.ofEpochSecond(run.tick());
      if (oncePerTick && ticks.contains(run.tick())) {
        faults.add("duplicate: " + what + " again");
      }
      if (!run.threw()) {
        ticks.add(run.tick());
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
    if (makeUp != null) {
      faults.addAll(makeUp.faults());
    }
    return faults;
  }

  List<String> summary() {
    List<String> lines = new ArrayList<>();
    lines.add("Counted from what the job wrote");
    lines.add("  without Soloist  " + unguarded);
    lines.add("  with Soloist     " + beforeKill);
    lines.add("  after the kill   " + afterKill);
    if (makeUp != null) {
      lines.addAll(makeUp.summary());
    }
    faults().forEach(fault -> lines.add("FAILED, " + fault));
    if (faults().isEmpty()) {
      lines.add(
          "OK: with Soloist "
              + (oncePerTick ? "no tick ran twice, and " : "")
              + "no runs overlapped.");
      if (makeUp != null) {
        lines.add("OK: the outage and the failure were made up for.");
      }
    }
    return lines;
  }
}
