package dev.soloist.faults;

import static dev.soloist.faults.Terms.MILLI;
import static dev.soloist.faults.Terms.PERIOD_MILLIS;
import static dev.soloist.faults.Terms.REPLICAS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.LockMode;
import dev.soloist.Outcome;
import dev.soloist.faults.Request.Answer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * The histories of a faultless run of a minute, with one job and one lock, for a test to spoil.
 * Times are in milliseconds, and the wall clock is the monotonic one.
 */
final class Story {
  static final String JOB = "job";
  static final String LOCK = "lock";
  static final long END = 60_000;

  private final Map<String, List<Event>> processes = new TreeMap<>();
  private int ids;

  /** The id of the request that was added last. */
  private String id = "";

  Story(Store store, long... firingsLeftOut) {
    this(store, Task.Kind.JOB, firingsLeftOut);
  }

  /** Replica 0 runs the job at each second but the given ones. */
  Story(Store store, Task.Kind kind, long... firingsLeftOut) {
    conductor(0, Event.Type.RUN, store.name(), 1, 0, 2);
    conductor(0, Event.Type.TASK, JOB, kind, 0, 0, 1, 2);
    conductor(0, Event.Type.TASK, LOCK, Task.Kind.LONG, 0, 0, 1, 2);
    conductor(END, Event.Type.QUIET);
    conductor(END, Event.Type.FREE, JOB);
    conductor(END, Event.Type.FREE, LOCK);
    for (long time = 0; time <= END + 5000; time += 200) {
      conductor(time, Event.Type.PROBE);
    }
    for (int replica = 0; replica < REPLICAS; replica++) {
      line(replica, 0, Event.Type.READY, replica, 0, replica == Terms.OLD_REPLICA);
      for (long time = 0; time <= END + 5000; time += 40) {
        line(replica, time, Event.Type.BEAT, 1);
      }
      line(replica, END, Event.Type.IDLE, 0);
      line(replica, END, Event.Type.THREADS);
      conductor(END, Event.Type.CONNECTIONS, replica, 4, 0);
    }
    holds(0, LockMode.EXCLUSIVE, 1, 10, 20);
    for (long firing = PERIOD_MILLIS; firing < END; firing += PERIOD_MILLIS) {
      if (Arrays.binarySearch(firingsLeftOut, firing) < 0) {
        runs(0, firing, firing);
      }
    }
  }

  /** A first attempt that succeeds. Its token is its time. */
  Story runs(int replica, long firing, long at) {
    return runs(replica, firing, at, 1, Outcome.SUCCEEDED);
  }

  Story runs(int replica, long firing, long at, int attempt, Outcome outcome) {
    return runs("" + ++ids, replica, firing, at, attempt, outcome);
  }

  /** A retry, or a run that an operator asked for. */
  Story runsExtra(long firing, long at, int attempt) {
    return runs("locker-" + ++ids + "-r", 1, firing, at, attempt, Outcome.SUCCEEDED);
  }

  private Story runs(String id, int replica, long firing, long at, int attempt, Outcome outcome) {
    line(replica, at, Event.Type.ASK, id, JOB, LockMode.EXCLUSIVE, firing);
    line(replica, at + 1, Event.Type.ANSWER, id, Answer.GRANTED, at);
    line(replica, at + 1, Event.Type.START, id, at, firing, attempt);
    line(replica, at + 2, Event.Type.HELD, id);
    line(replica, at + 3, Event.Type.END, id, outcome == Outcome.FAILED);
    line(replica, at + 4, Event.Type.RELEASE, id, outcome);
    return conductor(
        END, Event.Type.ENTRY, JOB, firing, attempt, at, outcome, "replica-" + replica);
  }

  Story hears(int replica, long firing, Answer answer) {
    return hears(replica, firing, answer, firing + 5);
  }

  Story hears(int replica, long firing, Answer answer, long at) {
    id = "" + ++ids;
    line(replica, firing, Event.Type.ASK, id, JOB, LockMode.EXCLUSIVE, firing);
    return line(replica, at, Event.Type.ANSWER, id, answer);
  }

  Story holds(int replica, LockMode mode, long token, long from, long to) {
    return holds(replica, mode, token, from, to, to);
  }

  /** The holder's lease is valid until one time, and it works on until another. */
  Story holds(int replica, LockMode mode, long token, long from, long validUntil, long to) {
    id = "" + ++ids;
    line(replica, from - 1, Event.Type.ASK, id, LOCK, mode, 0);
    line(replica, from, Event.Type.ANSWER, id, Answer.GRANTED, token);
    line(replica, from, Event.Type.START, id, token, 0, 1);
    line(replica, validUntil, Event.Type.HELD, id);
    line(replica, to, Event.Type.END, id, false);
    return line(replica, to + 1, Event.Type.RELEASE, id, "null");
  }

  /** Signals a loss to the holder that was added last. */
  Story told(int replica, long time) {
    return line(replica, time, Event.Type.LOST, id);
  }

  /** Has the holder that was added last write to the counter, or read it if the value is zero. */
  Story accesses(long time, long value, boolean accepted) {
    return conductor(time, Event.Type.ACCESS, LOCK, id, 0, value, accepted);
  }

  Story fault(FaultKind kind, int target, long from, long to) {
    int fault = ++ids;
    conductor(from, Event.Type.FAULT, fault, kind, target, 3000);
    conductor(to, Event.Type.HEAL, fault);
    return kind == FaultKind.FREEZE ? stalls(target, from, to) : this;
  }

  Story stalls(int replica, long from, long to) {
    events("replica-" + replica).removeIf(within(Event.Type.BEAT, from, to));
    return this;
  }

  static Predicate<Event> within(Event.Type type, long from, long to) {
    return e -> e.type() == type && e.time() > from * MILLI && e.time() < to * MILLI;
  }

  /** Makes the replicas' heartbeats report that many runnable threads on the two cores. */
  Story loaded(int runnable) {
    List<String> load = List.of(String.valueOf(runnable));
    for (List<Event> events : processes.values()) {
      events.replaceAll(e -> e.type() == Event.Type.BEAT ? new Event(e.time(), e.type(), load) : e);
    }
    return this;
  }

  Story without(Predicate<Event> unwanted) {
    processes.values().forEach(events -> events.removeIf(unwanted));
    return this;
  }

  Story conductor(long time, Event.Type type, Object... fields) {
    return add(Journal.CONDUCTOR, time, type, fields);
  }

  Story line(int replica, long time, Event.Type type, Object... fields) {
    return add("replica-" + replica, time, type, fields);
  }

  private Story add(String process, long time, Event.Type type, Object... fields) {
    List<String> words = Arrays.stream(fields).map(String::valueOf).toList();
    events(process).add(new Event(time * MILLI, type, words));
    return this;
  }

  private List<Event> events(String process) {
    return processes.computeIfAbsent(process, name -> new ArrayList<>());
  }

  Verdict check() {
    return Checker.check(new History(processes));
  }

  /** Asserts that the checker finds nothing. */
  Verdict passes() {
    Verdict verdict = check();
    assertThat(verdict.violations()).isEmpty();
    return verdict;
  }

  /** Asserts that exactly these checks fail. */
  void fails(Promise... promises) {
    Verdict verdict = check();
    assertThat(verdict.failed()).as(verdict.report()).containsExactlyInAnyOrder(promises);
  }

  /** Asserts that exactly these promises are broken, and only under known limits. */
  void counts(Promise... promises) {
    Verdict verdict = check();
    assertThat(verdict.failed()).as(verdict.report()).isEmpty();
    assertThat(verdict.violations()).extracting(Verdict.Violation::promise).containsOnly(promises);
  }
}
