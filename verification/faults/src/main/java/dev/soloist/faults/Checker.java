package dev.soloist.faults;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/** Judges a run from its histories alone. */
final class Checker {
  static final String UPDATES = "counter updates accepted";

  private final History history;
  private final Verdict verdict;

  private Checker(History history) {
    this.history = history;
    this.verdict = new Verdict(history.start);
  }

  static Verdict check(History history) {
    return new Checker(history).run();
  }

  private Verdict run() {
    Health health = new Health(history);
    for (String name : history.names()) {
      new HolderChecks(history, health, verdict).check(name);
      if (history.requests(name).get(0).firing != 0) {
        new FiringChecks(history, health, verdict, name).check();
      }
    }
    checkCounters();
    checkLeaks();
    checkSoundness();
    verdict.count("faults", history.faults.size());
    history.faults.forEach(fault -> verdict.count("faults: " + fault.kind().label(), 1));
    return verdict;
  }

  private void checkCounters() {
    Map<String, Long> values = new HashMap<>();
    for (Event write : history.events(Event.Type.WRITE)) {
      if (!Boolean.parseBoolean(write.text(3))) {
        verdict.count("counter updates refused by the fence", 1);
        continue;
      }
      verdict.count(UPDATES, 1);
      long before = requireNonNullElse(values.put(write.text(0), write.number(2)), 0L);
      if (write.number(2) != before + 1) {
        verdict.fail(
            Promise.COUNTER,
            write.time(),
            "%s: token %s wrote %s over %d"
                .formatted(write.text(0), write.text(1), write.text(2), before));
      }
    }
  }

  private void checkLeaks() {
    Set<String> taken = new TreeSet<>(history.names());
    history.events(Event.Type.FREE).forEach(free -> taken.remove(free.text(0)));
    taken.forEach(name -> verdict.fail(Promise.NO_LEAK, history.quiet, name + " stayed taken"));
    checkEachReplica(Event.Type.IDLE, "leases", idle -> idle.number(0) == 0);
    checkEachReplica(Event.Type.CLOSED, "threads", closed -> closed.fields().isEmpty());
    int most = history.store.mostConnections(history.names().size());
    checkEachReplica(
        Event.Type.CONNECTIONS,
        "connections (replica, while open, once closed)",
        count -> count.number(1) <= most && count.number(2) == 0);
  }

  private void checkEachReplica(Event.Type type, String what, Predicate<Event> clean) {
    List<Event> reports = history.events(type);
    if (reports.size() < Terms.REPLICAS) {
      verdict.fail(Promise.NO_LEAK, history.quiet, "not every replica reported its " + what);
    }
    reports.stream()
        .filter(clean.negate())
        .forEach(e -> verdict.fail(Promise.NO_LEAK, e.time(), what + " left: " + e.fields()));
  }

  private void checkSoundness() {
    for (Event error : history.events(Event.Type.ERROR)) {
      verdict.fail(Promise.SOUND_RUN, error.time(), String.join(" ", error.fields()));
    }
    if (verdict.figure(FiringChecks.RAN) == 0 || verdict.figure(UPDATES) == 0) {
      verdict.fail(Promise.SOUND_RUN, history.quiet, "no firing ran, or no counter was updated");
    }
    // A client that never reconnects would pass for an outage, and so excuse every missed firing.
    long healed = history.faults.stream().mapToLong(Fault::end).max().orElse(history.start);
    if (history.events(Event.Type.PROBE).stream().noneMatch(probe -> probe.time() >= healed)) {
      verdict.fail(Promise.SOUND_RUN, healed, "the store did not serve after the last fault");
    }
    for (Fault fault : history.faults) {
      if (fault.kind() == FaultKind.SKEW
          && history.lives.stream()
              .noneMatch(
                  life ->
                      life.replica() == fault.target()
                          && Math.abs(life.skewMillis() - fault.amount()) < 500)) {
        verdict.fail(Promise.SOUND_RUN, fault.start(), "the replica's clock was not skewed");
      }
    }
  }
}
