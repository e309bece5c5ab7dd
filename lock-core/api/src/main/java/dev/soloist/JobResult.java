package dev.soloist;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What became of a firing on this replica. */
public final class JobResult {
  private final @Nullable Outcome outcome;
  private final @Nullable SkipReason skipReason;
  private final @Nullable Duration dueIn;
  private final String description;

  JobResult(
      @Nullable Outcome outcome,
      @Nullable SkipReason skipReason,
      @Nullable Duration dueIn,
      String description) {
    this.outcome = outcome;
    this.skipReason = skipReason;
    this.dueIn = dueIn;
    this.description = description;
  }

  /** Returns whether the job ran here, however it ended. */
  public boolean ran() {
    return outcome != null;
  }

  /** Returns how the job ended, if it ran here. */
  public Optional<Outcome> outcome() {
    return Optional.ofNullable(outcome);
  }

  /** Returns why the job did not run here, if it did not. */
  public Optional<SkipReason> skipReason() {
    return Optional.ofNullable(skipReason);
  }

  /** Returns the rest of a fixed delay, where the reason is {@link SkipReason#NOT_DUE}. */
  public Optional<Duration> dueIn() {
    return Optional.ofNullable(dueIn);
  }

  /** Returns one line for people, such as {@code skipped: it is paused}. */
  @Override
  public String toString() {
    return description;
  }
}
