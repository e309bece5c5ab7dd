package dev.soloist.internal.lease;

import dev.soloist.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * What a release does to a job's claim.
 *
 * @param endsRun false leaves the run unfinished, as a crash does
 * @param outcome of a run that is ended; null gives the claim back
 */
public record RunEnd(boolean endsRun, @Nullable Outcome outcome) {
  public static final RunEnd NONE = new RunEnd(false, null);
  public static final RunEnd GIVE_BACK = new RunEnd(true, null);

  public static RunEnd of(Outcome outcome) {
    return new RunEnd(true, outcome);
  }
}
