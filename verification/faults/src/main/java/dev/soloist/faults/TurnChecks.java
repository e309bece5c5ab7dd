package dev.soloist.faults;

import static dev.soloist.faults.Terms.FIXED_DELAY;
import static dev.soloist.faults.Terms.MILLI;
import static dev.soloist.faults.Terms.SECOND;

import java.util.List;

/** Checks the time between the runs of a task that has no timetable. */
final class TurnChecks {
  /** Stores count whole milliseconds, and their wall clocks are slewed. */
  private static final long ROUNDING = 10 * MILLI;

  /** How long a healthy replica may leave a free task alone. */
  private static final long PATIENCE = 4 * SECOND;

  private final History history;
  private final Health health;
  private final Verdict verdict;
  private final Task task;
  private final List<Request> runs;

  TurnChecks(History history, Health health, Verdict verdict, Task task) {
    this.history = history;
    this.health = health;
    this.verdict = verdict;
    this.task = task;
    this.runs = history.runs(task.name());
  }

  void checkDelay() {
    Limits limits = new Limits(history);
    verdict.count(Figure.DELAYED_RUNS, runs.size());
    for (int i = 1; i < runs.size(); i++) {
      Request before = runs.get(i - 1);
      Request next = runs.get(i);
      // After a crash, the delay counts from the run's start.
      long from = before.released < next.asked ? Math.min(before.ended, before.told) : before.asked;
      if (next.started < from + FIXED_DELAY - ROUNDING) {
        verdict.add(
            Promise.DELAY,
            next.started,
            "%s: %s began %d ms after %s"
                .formatted(task.name(), next, (next.started - from) / MILLI, before),
            limits.lostClaim(before, next).or(() -> limits.clockStep(before.asked, next.started)));
      }
    }
    checkKeepsGoing(Promise.DELAY);
  }

  /** Judges by the task's veteran, which lives through the whole run. */
  void checkKeepsGoing(Promise promise) {
    long from = history.start;
    for (Request next : runs) {
      checkGap(promise, from, Math.min(next.started, history.quiet));
      from = Math.max(from, next.over());
    }
    checkGap(promise, from, history.quiet);
  }

  private void checkGap(Promise promise, long from, long to) {
    if (to - from <= PATIENCE) {
      return;
    }
    long free =
        history.requests(task.name()).stream()
            .filter(r -> r.mayHaveHeld() && r.over() < to)
            .mapToLong(health::freeBy)
            .reduce(from, Math::max);
    if (history.lives.stream()
        .filter(life -> life.replica() == task.replicas().get(0))
        .anyMatch(veteran -> health.afterCalm(veteran, free, PATIENCE) < to)) {
      verdict.fail(
          promise, from, "%s: nobody had it for %d ms".formatted(task.name(), (to - from) / MILLI));
    }
  }
}
