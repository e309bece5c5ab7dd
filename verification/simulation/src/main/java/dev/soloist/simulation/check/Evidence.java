package dev.soloist.simulation.check;

import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.spi.LedgerText;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What really happened in a run, as seen from outside the core. */
public final class Evidence {
  /** Stands for the process in a fault that hits all of them. */
  public static final String EVERY_NODE = "all";

  private record Fault(String node, Span span) {}

  /**
   * An operator's pause.
   *
   * @param possibly from the first try to pause, until resuming was confirmed
   * @param surely from the confirmed pause, until the first try to resume
   */
  public record Pause(Span possibly, Span surely) {}

  private final List<Fault> faults = new ArrayList<>();
  private final Map<String, List<Run>> runs = new HashMap<>();
  private final Map<String, List<Pause>> pauses = new HashMap<>();
  private final Map<String, List<Request>> requests = new HashMap<>();
  private final Map<String, Request> requestsByTaker = new HashMap<>();
  private final Map<String, List<List<HistoryEntry>>> histories = new HashMap<>();
  private final Map<String, List<String>> ledgers = new HashMap<>();

  private static <T> List<T> listIn(Map<String, List<T>> lists, String key) {
    return lists.computeIfAbsent(key, absent -> new ArrayList<>());
  }

  public void addFault(String node, Span span) {
    faults.add(new Fault(node, span));
  }

  public void addRun(Run run) {
    runsOf(run.name).add(run);
  }

  public void addPause(String job, Pause pause) {
    pausesOf(job).add(pause);
  }

  public void addRequest(String job, Request request) {
    requestsOf(job).add(request);
  }

  /** Adds what an operator was shown. Successive readings overlap. */
  public void addHistory(String job, List<HistoryEntry> entries) {
    historiesOf(job).add(entries);
  }

  /** Adds a value that the store took for a key. */
  public void addWrite(String key, String value) {
    if (key.startsWith("locks/")) {
      listIn(ledgers, key).add(value);
    } else if (key.startsWith("jobs/") && value.contains("\ntaker=")) {
      for (Request request : requestsOf(key.substring("jobs/".length()))) {
        addTaker(request, value);
      }
    }
  }

  /** A job's body is not told which request it runs for. The job's record says. */
  private void addTaker(Request request, String record) {
    for (String block : record.split("\n\n", -1)) {
      List<String> lines = block.lines().toList();
      if (lines.contains("requester=" + request.requester)) {
        lines.stream()
            .filter(line -> line.startsWith("taker="))
            .forEach(line -> requestsByTaker.put(line.substring("taker=".length()), request));
      }
    }
  }

  public @Nullable Request requestTakenBy(String holderId) {
    return requestsByTaker.get(holderId);
  }

  /** Returns them in the order of their starts. */
  public List<Run> runsOf(String name) {
    return listIn(runs, name);
  }

  List<Pause> pausesOf(String job) {
    return listIn(pauses, job);
  }

  public List<Request> requestsOf(String job) {
    return listIn(requests, job);
  }

  List<List<HistoryEntry>> historiesOf(String job) {
    return listIn(histories, job);
  }

  /** Streams each state of the job's claims that the store has held, in order. */
  Stream<RunRecord> claimsOf(String job) {
    return claimsOf(job, "");
  }

  /** The same, but for speed only from the records that have this in their text. */
  Stream<RunRecord> claimsOf(String job, Object text) {
    String wanted = text.toString();
    return listIn(ledgers, "locks/" + job).stream()
        .filter(ledger -> ledger.contains(wanted))
        .flatMap(ledger -> LedgerText.read(ledger, job).job().runs().stream());
  }

  /** Returns whether the body returned, unless a fault kept the store from learning of that. */
  boolean succeeded(Run run) {
    return succeeded(run, claimsOf(run.name, run.token));
  }

  /** The same, as of the moment when a later run got the lock. */
  boolean succeeded(Run run, Run later) {
    return succeeded(
        run, claimsOf(run.name, run.token).takeWhile(claim -> claim.token() != later.token));
  }

  private boolean succeeded(Run run, Stream<RunRecord> claims) {
    return run.returned()
        && (!wasHit(run)
            || claims.anyMatch(
                claim -> claim.token() == run.token && claim.outcome() == Outcome.SUCCEEDED));
  }

  /** Returns whether a fault hit the replica between the run's claim and its release. */
  private boolean wasHit(Run run) {
    return hadFault(run.node, run.startedAt.minus(Job.LEASE), run.lastSeenAt.plusSeconds(2));
  }

  /** Returns whether a fault hit a replica that ran this firing, at about that time. */
  boolean hitARunOf(String job, Instant firing) {
    return runsOf(job).stream().anyMatch(run -> firing.equals(run.firing) && wasHit(run));
  }

  /** Returns whether no body ran under a claim, and a fault hit its replica at about that time. */
  boolean wasInVain(String job, RunRecord claim) {
    Instant at = claim.startedAt();
    return hadFault(String.valueOf(claim.owner().node()), at.minusSeconds(5), at.plusSeconds(2))
        && runsOf(job).stream().noneMatch(run -> run.token == claim.token());
  }

  boolean hadFault(String node, Instant from, Instant until) {
    return faults.stream()
        .filter(fault -> fault.node().equals(node) || fault.node().equals(EVERY_NODE))
        .anyMatch(fault -> fault.span().overlaps(from, until));
  }

  boolean hadAnyFault(Instant from, Instant until) {
    return faults.stream().anyMatch(fault -> fault.span().overlaps(from, until));
  }

  /** Returns whether there was so long a time without any fault. */
  boolean hadQuietSpell(Instant from, Instant until, Duration length) {
    return Stream.iterate(from, at -> at.plus(length).isBefore(until), at -> at.plusSeconds(1))
        .anyMatch(at -> !hadAnyFault(at, at.plus(length)));
  }

  boolean mayHaveBeenPaused(String job, Instant from, Instant until) {
    return pausesOf(job).stream().anyMatch(pause -> pause.possibly().overlaps(from, until));
  }
}
