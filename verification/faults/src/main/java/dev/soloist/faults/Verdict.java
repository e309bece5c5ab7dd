package dev.soloist.faults;

import java.util.ArrayList;
import java.util.Comparator;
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
   * @param excuse the fault under which the store is known to break it; without one the run fails
   */
  record Violation(Promise promise, long time, String detail, Optional<Fault> excuse) {}

  private static final int EXAMPLES = 5;

  private final long origin;
  private final List<Violation> violations = new ArrayList<>();
  private final Map<String, Long> figures = new TreeMap<>();

  Verdict(long origin) {
    this.origin = origin;
  }

  void fail(Promise promise, long time, String detail) {
    add(promise, time, detail, Optional.empty());
  }

  void add(Promise promise, long time, String detail, Optional<Fault> excuse) {
    violations.add(new Violation(promise, time, detail, excuse));
  }

  void count(String figure, long more) {
    figures.merge(figure, more, Long::sum);
  }

  void raise(String figure, long atLeast) {
    figures.merge(figure, atLeast, Math::max);
  }

  long figure(String figure) {
    return figures.getOrDefault(figure, 0L);
  }

  List<Violation> violations() {
    return List.copyOf(violations);
  }

  Set<Promise> failed() {
    Set<Promise> failed = EnumSet.noneOf(Promise.class);
    violations.stream().filter(v -> v.excuse().isEmpty()).forEach(v -> failed.add(v.promise()));
    return failed;
  }

  String report() {
    StringBuilder text = new StringBuilder();
    figures.forEach((figure, n) -> text.append("%8d  %s\n".formatted(n, figure)));
    text.append('\n');
    for (Promise promise : Promise.values()) {
      Map<String, Integer> counted = new TreeMap<>();
      List<Violation> failures = new ArrayList<>();
      for (Violation violation : violations) {
        if (violation.promise() == promise) {
          violation
              .excuse()
              .ifPresentOrElse(
                  fault -> counted.merge(fault.kind().label(), 1, Integer::sum),
                  () -> failures.add(violation));
        }
      }
      String result = failures.isEmpty() ? counted.isEmpty() ? "kept" : "counted" : "FAILED";
      text.append("%8s  %s".formatted(result, promise.text))
          .append(failures.isEmpty() ? "" : ": " + failures.size() + " times")
          .append(counted.isEmpty() ? "" : ", except under " + counted)
          .append('\n');
      failures.stream()
          .sorted(Comparator.comparingLong(Violation::time))
          .limit(EXAMPLES)
          .forEach(v -> text.append("          at %s: %s\n".formatted(when(v), v.detail())));
    }
    return text.toString();
  }

  private String when(Violation violation) {
    return String.format(Locale.ROOT, "%.3f s", (violation.time() - origin) / 1e9);
  }
}
