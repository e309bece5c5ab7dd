package dev.soloist.spi;

import dev.soloist.Holder;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A store's answer to a request. Only a grant, or a place in line, may change the store. */
public sealed interface AcquireResult {

  /**
   * The lock, and any firing, are the caller's.
   *
   * @param token positive, and greater than that of every earlier grant of the name
   * @param validFor for how long, counted from the start of the call, nobody else can be granted
   *     this place. Usually the lease; less if a session ends sooner; {@link Settings#FOREVER}
   *     where the lock lives with the process.
   * @param attempt the run's attempt, or 1
   */
  record Granted(long token, Duration validFor, int attempt) implements AcquireResult {}

  /**
   * The name is taken, or others are ahead in line.
   *
   * @param holder one of the holders, if known
   * @param retryAfter when the first holder expires unless it is renewed, if known
   * @param queued whether the caller now has a place in line, which a release gives up
   */
  record Busy(@Nullable Holder holder, @Nullable Duration retryAfter, boolean queued)
      implements AcquireResult {}

  /**
   * The holders asked for another number of permits.
   *
   * @param permits their number
   */
  record PermitsDiffer(int permits) implements AcquireResult {}

  /**
   * This firing or a newer one was claimed.
   *
   * @param newest the claimed firing
   */
  record AlreadyClaimed(Instant newest) implements AcquireResult {}

  /**
   * The fixed delay has not passed.
   *
   * @param remaining what is left of it
   */
  record NotDue(Duration remaining) implements AcquireResult {}

  /**
   * The firing is too far ahead of the store's clock.
   *
   * @param storeTime that clock
   */
  record TooFarAhead(Instant storeTime) implements AcquireResult {}

  /** The job is paused. */
  record Paused() implements AcquireResult {}
}
