package dev.soloist.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.LockMode;
import dev.soloist.LockStatus;
import dev.soloist.Outcome;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.AcquireResult.AlreadyClaimed;
import dev.soloist.spi.AcquireResult.Busy;
import dev.soloist.spi.AcquireResult.Granted;
import dev.soloist.spi.AcquireResult.Paused;
import dev.soloist.spi.AcquireResult.PermitsDiffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a store must answer for one name while no time passes. It is written from the contract, and
 * shares no code with the stores, so that a mistake in their common rules shows too.
 */
final class Model {
  /** A request; {@code firing} is null for a plain lock. */
  record Ask(
      String id, LockMode mode, String schedule, @Nullable Instant firing, int maxAttempts) {}

  /** What an inspection shows of a holder. */
  record Hold(String id, LockMode mode, long token, boolean released) {}

  /** What an inspection shows of a run. */
  record Run(String schedule, Instant firing, String id, long token, Outcome outcome, int attempt) {
    Run ended(Outcome how) {
      return new Run(schedule, firing, id, token, how, attempt);
    }

    boolean isOpenFor(String holderId) {
      return id.equals(holderId) && outcome == Outcome.UNFINISHED;
    }
  }

  private final Map<String, Hold> holds = new LinkedHashMap<>();

  /** By schedule, every run that was not given back, the newest last. */
  private final Map<String, List<Run>> history = new TreeMap<>();

  /** The holders whose runs were ever followed by another. */
  private final Set<String> overtaken = new HashSet<>();

  private long highestToken;
  private boolean paused;

  boolean isLive(String id) {
    Hold hold = holds.get(id);
    return hold != null && !hold.released();
  }

  /** Checks the store's answer, and takes the token from it. */
  void acquire(Ask ask, AcquireResult answer) {
    Optional<AcquireResult> refusal = isLive(ask.id()) ? Optional.empty() : refusal(ask);
    if (refusal.isPresent()) {
      // Beyond its kind, what "busy" tells is up to the store.
      assertThat(answer instanceof Busy ? busy() : answer).isEqualTo(refusal.get());
      return;
    }
    assertThat(answer).isInstanceOf(Granted.class);
    Granted granted = (Granted) answer;
    Hold repeated = holds.get(ask.id());
    if (repeated != null) {
      assertThat(granted.token()).as("token of a repeated request").isEqualTo(repeated.token());
      return;
    }
    assertThat(granted.token()).as("token").isGreaterThan(highestToken);
    highestToken = granted.token();
    holds.put(ask.id(), new Hold(ask.id(), ask.mode(), granted.token(), false));
    Instant firing = ask.firing();
    int attempt = 1;
    if (firing != null) {
      attempt +=
          newest(ask.schedule())
              .filter(run -> run.firing().equals(firing))
              .map(Run::attempt)
              .orElse(0);
      newest(ask.schedule()).ifPresent(run -> overtaken.add(run.id()));
      runsOf(ask.schedule())
          .add(
              new Run(
                  ask.schedule(), firing, ask.id(), granted.token(), Outcome.UNFINISHED, attempt));
    }
    assertThat(granted.attempt()).as("attempt").isEqualTo(attempt);
  }

  private Optional<AcquireResult> refusal(Ask ask) {
    Instant firing = ask.firing();
    if (firing != null) {
      if (paused) {
        return Optional.of(new Paused());
      }
      Run last = newest(ask.schedule()).orElse(null);
      if (last != null && !firing.isAfter(last.firing())) {
        boolean crashed = last.outcome() == Outcome.UNFINISHED && !isLive(last.id());
        if (!(crashed && firing.equals(last.firing()) && last.attempt() < ask.maxAttempts())) {
          return Optional.of(new AlreadyClaimed(last.firing()));
        }
      }
    }
    for (Hold hold : holds.values()) {
      if (hold.mode().kind() != ask.mode().kind()) {
        return Optional.of(busy());
      }
      if (hold.mode().limit() != ask.mode().limit()) {
        return Optional.of(new PermitsDiffer(hold.mode().limit()));
      }
    }
    return holds.size() < ask.mode().limit() ? Optional.empty() : Optional.of(busy());
  }

  private static Busy busy() {
    return new Busy(null, null, false);
  }

  boolean release(String id, boolean keep) {
    if (!isLive(id)) {
      return false;
    }
    holds.computeIfPresent(
        id, (key, hold) -> keep ? new Hold(id, hold.mode(), hold.token(), true) : null);
    return true;
  }

  void end(Ask ask, Outcome outcome) {
    runsOf(ask.schedule()).replaceAll(run -> run.isOpenFor(ask.id()) ? run.ended(outcome) : run);
  }

  /** A claim can be given back only until a later one has replaced it. */
  void giveBack(Ask ask) {
    if (!overtaken.contains(ask.id())) {
      runsOf(ask.schedule()).removeIf(run -> run.isOpenFor(ask.id()));
    }
  }

  void setPaused(boolean paused) {
    this.paused = paused;
  }

  void reset() {
    history.clear();
  }

  void assertMatches(LockStatus status) {
    assertThat(
            status.holders().stream()
                .map(h -> new Hold(h.id(), h.mode(), h.token(), h.released()))
                .toList())
        .as("holders")
        .isEqualTo(List.copyOf(holds.values()));
    assertThat(
            status.runs().stream()
                .map(
                    r ->
                        new Run(
                            r.schedule(),
                            r.firing(),
                            r.holderId(),
                            r.token(),
                            r.outcome(),
                            r.attempt()))
                .toList())
        .as("runs")
        .isEqualTo(
            history.keySet().stream().flatMap(schedule -> newest(schedule).stream()).toList());
    assertThat(status.paused()).as("paused").isEqualTo(paused);
  }

  private List<Run> runsOf(String schedule) {
    return history.computeIfAbsent(schedule, key -> new ArrayList<>());
  }

  private Optional<Run> newest(String schedule) {
    return history.getOrDefault(schedule, List.of()).stream().reduce((older, newer) -> newer);
  }
}
