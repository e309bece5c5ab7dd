package dev.soloist.internal.registry;

import dev.soloist.Outcome;
import dev.soloist.Owner;
import dev.soloist.RunRecord;
import dev.soloist.internal.support.InstantText;
import dev.soloist.jobs.HistoryEntry;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** An attempt in the history. Its token tells it from all others of its job. */
public record AttemptEntry(
    String schedule,
    Optional<Instant> firing,
    int attempt,
    Origin origin,
    Optional<String> requester,
    Owner owner,
    long token,
    Instant startedAt,
    Optional<Instant> endedAt,
    Outcome outcome,
    Optional<String> exceptionClass,
    Optional<String> exceptionMessage,
    OptionalInt exitCode)
    implements HistoryEntry.Attempt {
  static final String KIND = "run";
  private static final int MAX_MESSAGE = 500;

  /** Makes the entry of a run from its claim, which is all that another replica can see. */
  public static AttemptEntry of(
      RunRecord run, String schedule, Optional<Instant> firing, int attempt, Origin origin) {
    return new AttemptEntry(
        schedule,
        firing,
        attempt,
        origin,
        Optional.empty(),
        run.owner(),
        run.token(),
        run.startedAt(),
        Optional.ofNullable(run.finishedAt()),
        run.outcome(),
        Optional.empty(),
        Optional.empty(),
        OptionalInt.empty());
  }

  public AttemptEntry requestedBy(String who) {
    return new AttemptEntry(
        schedule,
        firing,
        attempt,
        origin,
        Optional.of(who),
        owner,
        token,
        startedAt,
        endedAt,
        outcome,
        exceptionClass,
        exceptionMessage,
        exitCode);
  }

  /**
   * Returns whether it is a retry or was requested, and so says nothing of the schedule's claims.
   */
  public boolean isExtra() {
    return origin == Origin.RETRY || origin == Origin.REQUEST;
  }

  /**
   * A run that lost its lock may still have done all its work, unless it is known to have thrown.
   */
  boolean wasLostWithoutThrowing() {
    return outcome == Outcome.LOST && exceptionClass.isEmpty();
  }

  /** Returns whether it has ended in a way after which only force may run its firing again. */
  public boolean mayHaveSucceeded() {
    return outcome == Outcome.SUCCEEDED || wasLostWithoutThrowing();
  }

  /**
   * Returns whether the other entry is a leftover of this same attempt: a first grant whose reply
   * was lost, which another replica saw and recorded before the request was repeated.
   */
  boolean supersedes(AttemptEntry other) {
    return token > other.token
        && other.endedAt.isEmpty()
        && (other.origin == Origin.UNKNOWN || other.origin == Origin.RERUN)
        && !isExtra()
        && firing.isPresent()
        && firing.equals(other.firing)
        && attempt == other.attempt
        && schedule.equals(other.schedule)
        && owner.equals(other.owner);
  }

  @Override
  public Result result() {
    return Result.valueOf(outcome.name());
  }

  public AttemptEntry ended(
      Instant at, Outcome how, @Nullable Throwable failure, boolean withMessage, OptionalInt code) {
    Optional<Throwable> thrown = Optional.ofNullable(failure);
    return new AttemptEntry(
        schedule,
        firing,
        attempt,
        origin,
        requester,
        owner,
        token,
        startedAt,
        Optional.of(at),
        how,
        thrown.map(e -> e.getClass().getName()),
        thrown.filter(e -> withMessage).map(Throwable::getMessage).map(AttemptEntry::shortened),
        code);
  }

  private static String shortened(String message) {
    String start =
        message.codePointCount(0, message.length()) <= MAX_MESSAGE
            ? message
            : message.substring(0, message.offsetByCodePoints(0, MAX_MESSAGE));
    return start.replaceAll("\\s+", " ");
  }

  static AttemptEntry read(Block block) {
    if (block.attempt == null) {
      block.attempt = parse(block);
    }
    return block.attempt;
  }

  private static AttemptEntry parse(Block block) {
    return new AttemptEntry(
        block.text(KIND),
        block.find("firing", InstantText::parse),
        block.get("attempt", Integer::parseInt),
        block.choice("origin", Origin.UNKNOWN),
        block.find("requester"),
        block.owner(),
        block.get("token", Long::parseLong),
        block.instant("started-at"),
        block.find("ended-at", InstantText::parse),
        block.choice("outcome", Outcome.UNFINISHED),
        block.find("exception"),
        block.find("message"),
        block
            .find("exit-code", Integer::parseInt)
            .map(OptionalInt::of)
            .orElse(OptionalInt.empty()));
  }

  Block writeTo(Block block) {
    return block
        .set("firing", firing.orElse(null))
        .set("attempt", attempt)
        .set("origin", origin)
        .set("requester", requester.orElse(null))
        .set("token", token)
        .setOwner(owner)
        .set("started-at", startedAt)
        .set("ended-at", endedAt.orElse(null))
        .set("outcome", outcome)
        .set("exception", exceptionClass.orElse(null))
        .set("message", exceptionMessage.orElse(null))
        .set("exit-code", exitCode.isPresent() ? exitCode.getAsInt() : null);
  }
}
