package dev.soloist.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What was counted and what was found, in one run or in many. */
public final class Report {
  public static final String FIRINGS = "firings";
  public static final String FAULTS = "faults";

  /** A check that failed. */
  public record Violation(Check check, String detail) {
    @Override
    public String toString() {
      return check + ": " + detail;
    }
  }

  private final Map<String, Long> counts = new TreeMap<>();
  private final List<Violation> violations = new ArrayList<>();

  public void count(String what) {
    counts.merge(what, 1L, Long::sum);
  }

  /** Counts one of a kind, and one of its parts. */
  public void count(String what, Object part) {
    count(what);
    count(what + ": " + part);
  }

  public void fail(Check check, String detail) {
    violations.add(new Violation(check, detail));
  }

  void add(Report other) {
    other.counts.forEach((what, count) -> counts.merge(what, count, Long::sum));
    violations.addAll(other.violations);
  }

  long countOf(String what) {
    return counts.getOrDefault(what, 0L);
  }

  long countOf(Check check) {
    return violations.stream().filter(each -> each.check() == check).count();
  }

  List<Violation> violations() {
    return violations;
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    counts.forEach((what, count) -> text.append("%10d  %s%n".formatted(count, what)));
    for (Check check : Check.values()) {
      text.append("%10d  %s%n".formatted(countOf(check), check));
    }
    return text.toString();
  }
}
