package dev.soloist.faults;

import static dev.soloist.faults.Terms.LEASE;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Checks who held each name together, and with which tokens. */
final class HolderChecks {
  /** How long before a successor can start the engine means to tell the holder. */
  private static final long MARGIN = LEASE / 10;

  /** A holder that has had this much of a processor since then has no excuse for not knowing. */
  private static final long TIME_TO_HEAR = MARGIN * 3 / 4;

  private final History history;
  private final Health health;
  private final Limits limits;
  private final Verdict verdict;
  private final Set<Request> overtaken = new HashSet<>();

  HolderChecks(History history, Health health, Verdict verdict) {
    this.history = history;
    this.health = health;
    this.limits = new Limits(history);
    this.verdict = verdict;
  }

  void check(String name) {
    List<Request> grants = history.runs(name);
    List<Request> earlier = new ArrayList<>();
    for (Request next : grants) {
      earlier.removeIf(h -> Math.max(h.validUntil, h.believedUntil()) < next.started);
      // A grant that was over before its holder could look is nobody's successor.
      if (next.wasValid()) {
        checkExclusion(next, earlier);
        checkNotice(next, earlier);
        earlier.add(next);
      }
    }
    checkTokens(grants);
    verdict.count(
        Figure.TOLD_FIRST,
        grants.stream().filter(g -> g.told < g.ended && !overtaken.contains(g)).count());
  }

  private void checkExclusion(Request next, List<Request> earlier) {
    List<Request> valid = validAt(next.started, earlier);
    if (crowds(next, valid)) {
      add(Promise.EXCLUSION, next, " started beside ", valid);
    }
  }

  private static List<Request> validAt(long time, List<Request> holders) {
    return holders.stream().filter(holder -> holder.validUntil >= time).toList();
  }

  /** Judges each holder once, at its first successor. */
  private void checkNotice(Request next, List<Request> earlier) {
    long now = next.started;
    List<Request> unaware =
        earlier.stream().filter(h -> h.believedUntil() >= now && !overtaken.contains(h)).toList();
    if (!crowds(next, unaware)) {
      return;
    }
    // Of the holders of permits, those that are still valid may have lost nothing.
    unaware.stream()
        .filter(h -> h.validUntil < now || crowds(next, List.of(h)))
        .forEach(overtaken::add);
    List<Request> awake = unaware.stream().filter(h -> !wasFrozen(h, now)).toList();
    List<Request> running = unaware.stream().filter(h -> couldHaveHeard(h, now)).toList();
    if (crowds(next, running)) {
      add(Promise.NOTICE, next, " started before a loss was signalled to ", running);
    } else if (!crowds(next, awake)) {
      verdict.count(Figure.FROZEN);
    } else if (limits.lostLock(now, awake, next).isPresent()) {
      add(Promise.NOTICE, next, " started before a loss was signalled to ", awake);
    } else {
      verdict.count(Figure.STARVED);
    }
  }

  private boolean wasFrozen(Request holder, long time) {
    return history.faults.stream()
        .filter(fault -> fault.kind() == FaultKind.FREEZE)
        .filter(fault -> fault.target() == holder.life.replica())
        .anyMatch(fault -> fault.start() <= time && time - MARGIN <= fault.end());
  }

  private boolean couldHaveHeard(Request holder, long successor) {
    // After a timeout the advisory store marks the loss and closes its session, with no margin.
    long signalled = history.store == Store.POSTGRES_ADVISORY ? successor : successor - MARGIN;
    return holder.validUntil >= successor
        || health.runningTime(holder.life, signalled, holder.believedUntil()) >= TIME_TO_HEAR;
  }

  private static boolean crowds(Request next, List<Request> holders) {
    return holders.size() >= next.mode.limit()
        || holders.stream().anyMatch(holder -> !holder.mode.equals(next.mode));
  }

  private void add(Promise promise, Request next, String what, List<Request> holders) {
    verdict.add(
        promise,
        next.started,
        next.name + ": " + next + what + holders,
        limits.lostLock(next.started, holders, next));
  }

  private void checkTokens(List<Request> grants) {
    Map<Long, Request> byToken = new HashMap<>();
    // At each time, the grant with the highest token so far.
    NavigableMap<Long, Request> highest = new TreeMap<>();
    Request lastValid = null;
    for (Request grant : grants) {
      Request twin = byToken.put(grant.token, grant);
      Map.Entry<Long, Request> before = highest.lowerEntry(grant.asked);
      if (twin != null || (before != null && before.getValue().token > grant.token)) {
        Request other = twin != null ? twin : requireNonNull(before).getValue();
        verdict.add(
            Promise.TOKENS,
            grant.started,
            grant.name + ": " + grant + " follows " + other,
            limits.lowerToken(other, grant));
      } else if (grant.wasValid()
          && lastValid != null
          && lastValid.token > grant.token
          && crowds(grant, List.of(lastValid))) {
        // The requests overlapped, as a waiter's does, but the holds have an order. Where a fault
        // took this lock before its holder could start, the tokens are right and exclusion is not.
        List<Request> pair = List.of(lastValid, grant);
        Optional<String> limit = limits.lostLock(grant.started, pair, grant);
        verdict.add(
            limit.isPresent() ? Promise.EXCLUSION : Promise.TOKENS,
            grant.started,
            grant.name + ": " + grant + " started after " + lastValid,
            limit.or(() -> limits.lowerToken(pair.get(0), grant)));
      }
      if (highest.isEmpty() || highest.lastEntry().getValue().token < grant.token) {
        highest.put(grant.started, grant);
      }
      lastValid = grant.wasValid() ? grant : lastValid;
    }
  }
}
