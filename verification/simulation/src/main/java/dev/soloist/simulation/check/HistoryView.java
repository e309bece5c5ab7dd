package dev.soloist.simulation.check;

import dev.soloist.Outcome;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.simulation.Check;
import dev.soloist.simulation.Report;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A job's whole history, put together from an operator's readings. The latest word counts. */
final class HistoryView {
  private final Map<Instant, HistoryEntry.Cause> missed = new TreeMap<>();
  private final Map<Long, HistoryEntry.Attempt> attempts = new TreeMap<>();
  private final Set<Instant> attempted = new HashSet<>();
  private final Job job;

  HistoryView(Job job, Evidence evidence) {
    this.job = job;
    for (Iterable<HistoryEntry> reading : evidence.historiesOf(job.name())) {
      for (HistoryEntry entry : reading) {
        if (entry instanceof HistoryEntry.Attempt attempt) {
          attempts.put(attempt.token(), attempt);
          attempt.firing().ifPresent(attempted::add);
          // A firing that an operator had run is still one that its schedule missed.
          if (attempt.requester().isEmpty()) {
            attempt.firing().ifPresent(missed::remove);
          }
        }
      }
      for (HistoryEntry entry : reading) {
        if (entry instanceof HistoryEntry.Missed gap) {
          for (Instant at = gap.first(); !at.isAfter(gap.last()); at = at.plus(job.period())) {
            missed.put(at, gap.cause());
          }
        }
      }
    }
  }

  HistoryEntry.@Nullable Cause causeOfMissing(Instant firing) {
    return missed.get(firing);
  }

  boolean hasAttemptAt(Instant firing) {
    return attempted.contains(firing);
  }

  /** The history may lack an entry, but what it says must be true. */
  void check(Evidence evidence, Report report) {
    Map<Long, Run> runs = new HashMap<>();
    for (Run run : evidence.runsOf(job.name())) {
      runs.put(run.token, run);
      HistoryEntry.Cause cause =
          run.firing == null || run.isRequested() ? null : missed.get(run.firing);
      if (cause != null && cause != HistoryEntry.Cause.UNCONFIRMED) {
        report.fail(Check.FALSE_HISTORY, run + " is recorded as missed: " + cause);
      }
    }
    for (HistoryEntry.Attempt entry : attempts.values()) {
      Run run = runs.get(entry.token());
      report.count("history entries checked");
      if (!agree(entry, run)) {
        report.fail(Check.FALSE_HISTORY, entry + " is recorded for " + run);
      }
    }
  }

  private boolean agree(HistoryEntry.Attempt entry, @Nullable Run run) {
    if (run == null) {
      return entry.outcome() == Outcome.UNFINISHED || entry.outcome() == Outcome.LOST;
    }
    boolean outcomeAgrees =
        switch (entry.outcome()) {
          case SUCCEEDED -> run.returned();
          case FAILED -> run.threw;
          case UNFINISHED, LOST -> true;
        };
    return outcomeAgrees
        && run.node.equals(entry.owner().node())
        && (job.fixedDelay()
            || (entry.attempt() == run.attempt && entry.firing().orElseThrow().equals(run.firing)));
  }
}
