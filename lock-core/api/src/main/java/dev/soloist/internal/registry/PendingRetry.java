package dev.soloist.internal.registry;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A firing that is to be tried again.
 *
 * @param firing the nominal time; for a fixed delay, the first attempt's start
 * @param attempt the number of the attempt to come
 * @param failures how many attempts threw
 * @param taker the holder id of the run that has taken it, or null while it waits
 * @param token that run's token
 */
public record PendingRetry(
    String schedule,
    Instant firing,
    int attempt,
    int failures,
    Instant due,
    @Nullable String taker,
    long token) {
  static final String KIND = "retry";

  public PendingRetry takenBy(@Nullable String holderId, long token) {
    return new PendingRetry(schedule, firing, attempt, failures, due, holderId, token);
  }

  public int crashes() {
    return attempt - 1 - failures;
  }

  static PendingRetry read(Block block) {
    return new PendingRetry(
        block.text(KIND),
        block.instant("firing"),
        block.get("attempt", Integer::parseInt),
        block.get("failures", Integer::parseInt),
        block.instant("due"),
        block.find("taker").orElse(null),
        block.find("token", Long::parseLong).orElse(0L));
  }

  Block writeTo(Block block) {
    return block
        .set("firing", firing)
        .set("attempt", attempt)
        .set("failures", failures)
        .set("due", due)
        .set("taker", taker)
        .set("token", taker == null ? null : token);
  }
}
