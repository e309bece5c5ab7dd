package dev.soloist.faults;

import static dev.soloist.faults.Terms.MILLI;
import static dev.soloist.faults.Terms.PERIOD_MILLIS;
import static dev.soloist.faults.Terms.REPLICAS;

import dev.soloist.LockMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * The histories of a faultless run of twenty seconds, for a test to spoil. Times are in
 * milliseconds, and the wall clock is the monotonic one.
 */
final class Story {
  static final String JOB = "job";
  static final String LOCK = "lock";
  static final long END = 20_000;

  private final Map<String, List<Event>> processes = new TreeMap<>();
  private int ids;

  /** Replica 0 runs each firing but the given ones. */
  Story(Store store, long... firingsLeftOut) {
    conductor(0, Event.Type.RUN, store.name(), 1, 0, 2);
    conductor(END, Event.Type.QUIET);
    conductor(1, Event.Type.WRITE, LOCK, 1, 1, true);
    conductor(END, Event.Type.FREE, JOB);
    conductor(END, Event.Type.FREE, LOCK);
    for (long time = 0; time <= END; time += 200) {
      conductor(time, Event.Type.PROBE);
    }
    for (int replica = 0; replica < REPLICAS; replica++) {
      line(replica, 0, Event.Type.READY, replica, 0);
      for (long time = 0; time <= END; time += 40) {
        line(replica, time, Event.Type.BEAT, 1);
      }
      line(replica, END, Event.Type.IDLE, 0);
      line(replica, END, Event.Type.CLOSED);
      conductor(END, Event.Type.CONNECTIONS, replica, 4, 0);
    }
    for (long firing = PERIOD_MILLIS; firing < END; firing += PERIOD_MILLIS) {
      if (Arrays.binarySearch(firingsLeftOut, firing) < 0) {
        runs(0, firing, firing);
      }
    }
  }

  Story runs(int replica, long firing, long at) {
    int id = ++ids;
    line(replica, at, Event.Type.ASK, id, JOB, LockMode.EXCLUSIVE, firing);
    line(replica, at + 1, Event.Type.GRANT, id, at);
    line(replica, at + 2, Event.Type.HELD, id);
    line(replica, at + 3, Event.Type.END, id);
    return line(replica, at + 4, Event.Type.ANSWER, id, Request.DONE);
  }

  Story hears(int replica, long firing, Object answer) {
    return hears(replica, firing, answer, firing + 5);
  }

  Story hears(int replica, long firing, Object answer, long at) {
    int id = ++ids;
    line(replica, firing, Event.Type.ASK, id, JOB, LockMode.EXCLUSIVE, firing);
    return line(replica, at, Event.Type.ANSWER, id, answer);
  }

  Story holds(int replica, LockMode mode, long token, long from, long to) {
    return holds(replica, mode, token, from, to, to);
  }

  /** The holder's lease is valid until one time, and it works on until another. */
  Story holds(int replica, LockMode mode, long token, long from, long validUntil, long to) {
    int id = ++ids;
    line(replica, from - 1, Event.Type.ASK, id, LOCK, mode, 0);
    line(replica, from, Event.Type.GRANT, id, token);
    line(replica, validUntil, Event.Type.HELD, id);
    return line(replica, to, Event.Type.END, id);
  }

  /** Signals a loss to the holder that was added last. */
  Story told(int replica, long time) {
    return line(replica, time, Event.Type.LOST, ids);
  }

  Story fault(FaultKind kind, int target, long from, long to, long amount) {
    int id = ++ids;
    conductor(from, Event.Type.FAULT, id, kind, target, amount);
    conductor(to, Event.Type.HEAL, id);
    return kind == FaultKind.FREEZE ? stalls(target, from, to) : this;
  }

  Story stalls(int replica, long from, long to) {
    events("replica-" + replica)
        .removeIf(
            e -> e.type() == Event.Type.BEAT && e.time() > from * MILLI && e.time() < to * MILLI);
    return this;
  }

  /** Makes the replica's heartbeats report that many runnable threads on the two cores. */
  Story loaded(int replica, int runnable) {
    List<String> load = List.of(String.valueOf(runnable));
    events("replica-" + replica)
        .replaceAll(e -> e.type() == Event.Type.BEAT ? new Event(e.time(), e.type(), load) : e);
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
}
