package dev.soloist.faults;

import static dev.soloist.faults.Terms.BEAT;
import static dev.soloist.faults.Terms.MILLI;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Says who was healthy when. Injected faults count against health, and so does starvation, which
 * shows as gaps between a replica's heartbeats or between the probes of the store.
 */
final class Health {
  private static final long BEAT_GAP = 300 * MILLI;
  private static final long PROBE_GAP = 600 * MILLI;

  private record Span(long from, long to) {}

  private final int cores;
  private final Map<String, List<Span>> ofLives = new HashMap<>();

  Health(History history) {
    cores = history.cores;
    List<Long> probes = new ArrayList<>(List.of(Long.MIN_VALUE / 2));
    history.events(Event.Type.PROBE).forEach(probe -> probes.add(probe.time()));
    probes.add(Long.MAX_VALUE / 2);
    List<Span> ofStore = new ArrayList<>();
    addGaps(probes, PROBE_GAP, ofStore);
    for (Life life : history.lives) {
      List<Span> troubles = new ArrayList<>(ofStore);
      addGaps(List.copyOf(life.beats().keySet()), BEAT_GAP, troubles);
      for (Fault fault : history.faults) {
        // A process that is frozen within a step of a file store holds up the others, too.
        boolean shared = history.store.isFolder() && fault.kind() == FaultKind.FREEZE;
        boolean own = fault.target() == life.replica() && fault.kind() != FaultKind.SKEW;
        if (own || shared || fault.target() == Fault.SERVER) {
          troubles.add(new Span(fault.start(), fault.end()));
        }
      }
      troubles.sort(Comparator.comparingLong(Span::from));
      ofLives.put(life.name(), troubles);
    }
  }

  private static void addGaps(List<Long> times, long longest, List<Span> gaps) {
    for (int i = 1; i < times.size(); i++) {
      if (times.get(i) - times.get(i - 1) > longest) {
        gaps.add(new Span(times.get(i - 1), times.get(i)));
      }
    }
  }

  /** Returns whether the process, its link and the store were well all that time. */
  boolean isWell(Life life, long from, long to) {
    return life.ready() <= from && to <= life.last() && isClear(troubles(life), from, to);
  }

  private static boolean isClear(List<Span> troubles, long from, long to) {
    return troubles.stream().noneMatch(span -> span.from() < to && from < span.to());
  }

  /** Returns the end of the first untroubled stretch of that length, from the given time on. */
  long afterCalm(Life life, long from, long length) {
    long calmFrom = from;
    for (Span span : troubles(life)) {
      if (span.from() < calmFrom + length) {
        calmFrom = Math.max(calmFrom, span.to());
      }
    }
    return calmFrom + length;
  }

  private List<Span> troubles(Life life) {
    return requireNonNull(ofLives.get(life.name()));
  }

  /**
   * Returns how much of a span a thread of the process can have run for: none where a heartbeat was
   * late, and its share where more threads were runnable than the machine has cores.
   */
  long runningTime(Life life, long from, long to) {
    long total = 0;
    Map.Entry<Long, Long> beat = life.beats().floorEntry(from);
    while (beat != null && beat.getKey() < to) {
      Map.Entry<Long, Long> next = life.beats().higherEntry(beat.getKey());
      if (next != null && next.getKey() - beat.getKey() <= 2 * BEAT) {
        long span = Math.min(to, next.getKey()) - Math.max(from, beat.getKey());
        total += span * cores / Math.max(cores, Math.max(beat.getValue(), next.getValue()));
      }
      beat = next;
    }
    return total;
  }
}
