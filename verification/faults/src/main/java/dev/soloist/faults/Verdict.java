package dev.soloist.faults;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** What the checker found, and how much it had to go on. */
final class Verdict {
  /**
   * A broken promise.
   *
   * @param limit the {@linkplain Limits known limit} that it falls under; without one the run fails
   */
  record Violation(Promise promise, long time, String detail, Optional<String> limit) {}

  private static final int EXAMPLES = 5;

  private final long origin;
  private final List<Violation> violations = new ArrayList<>();
  private final Map<Figure, Long> figures = new EnumMap<>(Figure.class);

  Verdict(long origin) {
    this.origin = origin;
  }

  void fail(Promise promise, long time, String detail) {
    add(promise, time, detail, Optional.empty());
  }

  void add(Promise promise, long time, String detail, Optional<String> limit) {
    violations.add(new Violation(promise, time, detail, limit));
  }

  void count(Figure figure) {
    count(figure, 1);
  }

  void count(Figure figure, long more) {
    figures.merge(figure, more, Long::sum);
  }

  long figure(Figure figure) {
    return figures.getOrDefault(figure, 0L);
  }

  /** Returns the share of the firings outside injected outages that were covered, rounded down. */
  long coveragePercent() {
    return 100 * figure(Figure.COVERED) / Math.max(1, figure(Figure.OUTSIDE_OUTAGES));
  }

  List<Violation> violations() {
    return List.copyOf(violations);
  }

  List<Violation> failures(Promise promise) {
    return violations.stream()
        .filter(v -> v.promise() == promise && v.limit().isEmpty())
        .sorted(Comparator.comparingLong(Violation::time))
        .toList();
  }

  /** Returns how often the promise was broken under each known limit. */
  Map<String, Integer> counted(Promise promise) {
    Map<String, Integer> counted = new TreeMap<>();
    violations.stream()
        .filter(v -> v.promise() == promise)
        .flatMap(v -> v.limit().stream())
        .forEach(limit -> counted.merge(limit, 1, Integer::sum));
    return counted;
  }

  Set<Promise> failed() {
    Set<Promise> failed = EnumSet.allOf(Promise.class);
    failed.removeIf(promise -> failures(promise).isEmpty());
    return failed;
  }

  String report() {
    StringBuilder text = new StringBuilder();
    for (Figure figure : Figure.values()) {
      text.append("%8d  %s".formatted(figure(figure), figure.label))
          .append(figure == Figure.COVERED ? " (" + coveragePercent() + "%)\n" : "\n");
    }
    text.append('\n');
    for (Promise promise : Promise.values()) {
      List<Violation> failures = failures(promise);
      Map<String, Integer> counted = counted(promise);
      text.append("%8d  %s".formatted(failures.size(), promise.violations))
          .append(counted.isEmpty() ? "" : ", and under known limits " + counted)
          .append(failures.isEmpty() ? "\n" : ": FAILED\n");
      failures.stream()
          .limit(EXAMPLES)
          .forEach(v -> text.append("          at %s: %s\n".formatted(when(v), v.detail())));
    }
    return text.toString();
  }

  private String when(Violation violation) {
    return String.format(Locale.ROOT, "%.3f s", (violation.time() - origin) / 1e9);
  }
}
