package dev.soloist;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * All that the store knows about a name at one moment.
 *
 * @param name the name
 * @param holders those that keep it taken, by rising token
 * @param runs if it is a job, the last run of each schedule, by schedule id
 * @param paused whether an operator paused the job
 */
public record LockStatus(String name, List<Holder> holders, List<RunRecord> runs, boolean paused) {

  /** Copies and sorts the lists. */
  public LockStatus {
    holders = holders.stream().sorted(Comparator.comparingLong(Holder::token)).toList();
    runs = runs.stream().sorted(Comparator.comparing(RunRecord::schedule)).toList();
  }

  /** Returns whether the name is, or was, used as a job. */
  public boolean isJob() {
    return paused || !runs.isEmpty();
  }

  /** Returns the holder that leads, if the name is that of an {@link Election} and has a leader. */
  public Optional<Holder> leader() {
    return holders.stream().filter(holder -> holder.isLeader() && !holder.released()).findFirst();
  }

  /** Returns the run that started last, on any schedule. */
  public Optional<RunRecord> lastRun() {
    return runs.stream().max(Comparator.comparingLong(RunRecord::token));
  }

  /** Returns whether the run is unfinished and its holder is still there. */
  public boolean isRunning(RunRecord run) {
    return run.outcome() == Outcome.UNFINISHED
        && holders.stream().anyMatch(h -> h.id().equals(run.holderId()) && !h.released());
  }
}
