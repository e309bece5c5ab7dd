package dev.soloist;

import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What became of a firing on this replica. */
public final class JobResult {
  private final @Nullable Outcome outcome;
  private final @Nullable SkipReason skipReason;
  private final @Nullable Duration dueIn;
  private final String description;

  private JobResult(
      @Nullable Outcome outcome,
      @Nullable SkipReason skipReason,
      @Nullable Duration dueIn,
      String description) {
    this.outcome = outcome;
    this.skipReason = skipReason;
    this.dueIn = dueIn;
    this.description = description;
  }

  static JobResult of(Outcome outcome) {
    return new JobResult(outcome, null, null, "ran: " + outcome.name().toLowerCase(Locale.ROOT));
  }

  static JobResult skipped(SkipReason reason, String why) {
    return new JobResult(null, reason, null, "skipped: " + why);
  }

  static JobResult notDue(Duration dueIn) {
    return new JobResult(null, SkipReason.NOT_DUE, dueIn, "skipped: it is due in " + dueIn);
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
