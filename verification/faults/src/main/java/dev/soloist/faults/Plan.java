package dev.soloist.faults;

import static dev.soloist.faults.Terms.LEASE;
import static dev.soloist.faults.Terms.OLD_REPLICA;
import static dev.soloist.faults.Terms.REPLICAS;
import static dev.soloist.faults.Terms.SECOND;
import static dev.soloist.faults.Terms.VETERANS;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A run's settings, which determine its faults and the replicas' choices.
 *
 * @param broken the promises that {@link Defects} break on purpose
 */
record Plan(Store store, long seed, int seconds, int faults, int jobs, Set<Promise> broken) {
  private static final int LARGEST_SKEW_SECONDS = 30;

  /** Returns the faults by start. Those on different targets overlap; those on one never do. */
  List<Fault> schedule() {
    SplittableRandom random = new SplittableRandom(seed);
    List<Fault> schedule = new ArrayList<>();
    List<FaultKind> deck = new ArrayList<>();
    long[] freeAt = new long[REPLICAS + 1];
    long slot = seconds * SECOND / (faults + 1);
    int skews = 0;
    int steps = 0;
    for (int i = 0; i < faults; i++) {
      if (deck.isEmpty()) {
        deck.addAll(deck(i == 0));
      }
      FaultKind kind = deck.remove(random.nextInt(deck.size()));
      long due = (i + 1) * slot + random.nextLong(-slot / 2, slot / 2);
      int target = target(kind, due, freeAt, random);
      long start = Math.max(due, freeAt[target]);
      long end = start + length(kind, random);
      long amount =
          switch (kind) {
            case SKEW -> 1000L * skewSeconds(skews++, random);
            case CLOCK_STEP -> (steps++ % 2 == 0 ? 1000L : -1000L) * random.nextInt(2, 5);
            case SLOW -> random.nextLong(20, 400);
            default -> 0;
          };
      schedule.add(new Fault(kind, target, start, end, amount));
      freeAt[target] = end + SECOND;
    }
    schedule.sort(Comparator.comparingLong(Fault::start));
    return schedule;
  }

  /** The first deck has each kind once. Later ones have fewer of the costly ones. */
  private List<FaultKind> deck(boolean first) {
    List<FaultKind> deck = new ArrayList<>();
    for (FaultKind kind : FaultKind.values()) {
      int copies =
          switch (kind) {
            case STOP, SKEW -> 1;
            case KILL -> 2;
            default -> kind.scope == FaultKind.Scope.SERVER ? 1 : 3;
          };
      if (store.suffers(kind)) {
        deck.addAll(Collections.nCopies(first ? 1 : copies, kind));
      }
    }
    return deck;
  }

  private static int target(FaultKind kind, long due, long[] freeAt, SplittableRandom random) {
    if (kind.scope == FaultKind.Scope.SERVER) {
      return Fault.SERVER;
    }
    int first = kind.scope == FaultKind.Scope.PROCESS && kind != FaultKind.FREEZE ? VETERANS : 0;
    // Release 1 follows its own clock, and would pass over the firings of registered jobs.
    int end = kind == FaultKind.SKEW ? OLD_REPLICA : REPLICAS;
    long soonest = Math.max(due, Arrays.stream(freeAt, first, end).min().orElseThrow());
    int[] free = IntStream.range(first, end).filter(r -> freeAt[r] <= soonest).toArray();
    return free[random.nextInt(free.length)];
  }

  private static long length(FaultKind kind, SplittableRandom random) {
    return switch (kind) {
      case FREEZE, SKEW -> random.nextLong(LEASE + SECOND, 3 * LEASE);
      case KILL, STOP, RESTART, FAILOVER, LEADER_LOSS -> random.nextLong(SECOND / 5, SECOND);
      case SYNC_FAILOVER, ASYNC_FAILOVER, RESTORE -> random.nextLong(SECOND / 2, 2 * SECOND);
      default -> random.nextLong(LEASE / 4, 5 * LEASE / 2);
    };
  }

  /**
   * The extremes come first. A clock that is ahead passes over that many seconds of firings, so the
   * lead is at most an eighth of the run, and small after the first time.
   */
  private int skewSeconds(int earlier, SplittableRandom random) {
    return switch (earlier) {
      case 0 -> Math.max(1, Math.min(LARGEST_SKEW_SECONDS, seconds / 8));
      case 1 -> -LARGEST_SKEW_SECONDS;
      default -> earlier % 2 == 0 ? random.nextInt(1, 3) : -random.nextInt(1, LARGEST_SKEW_SECONDS);
    };
  }

  String command() {
    return "scripts/faults run %s --seed %d --seconds %d --faults %d --jobs %d%s"
        .formatted(
            store,
            seed,
            seconds,
            faults,
            jobs,
            broken.isEmpty() ? "" : " --broken " + brokenText());
  }

  String brokenText() {
    return broken.stream().sorted().map(Promise::toString).collect(Collectors.joining(","));
  }
}
