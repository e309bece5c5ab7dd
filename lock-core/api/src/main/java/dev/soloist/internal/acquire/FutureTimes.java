package dev.soloist.internal.acquire;

import dev.soloist.Holder;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Claim;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;

/** Spots, in a refusal, times that the store recorded while its clock was ahead. */
final class FutureTimes {
  private static final Duration STORE_SLACK = Duration.ofSeconds(2);

  /** This replica's own clock may be the wrong one. */
  private static final Duration REPLICA_SLACK = Duration.ofMinutes(5);

  private FutureTimes() {}

  static boolean areLikely(AcquireRequest request, AcquireResult result, Clock clock) {
    Claim claim = request.claim();
    if (result instanceof AcquireResult.NotDue notDue && claim != null) {
      return notDue.remaining().compareTo(claim.delay().plus(STORE_SLACK)) > 0;
    }
    if (!(result instanceof AcquireResult.Busy busy) || busy.holder() == null) {
      return false;
    }
    Holder holder = busy.holder();
    if (holder.expiresAt() != null && busy.retryAfter() != null) {
      Instant latestStoreTime = holder.expiresAt().minus(busy.retryAfter());
      if (holder.acquiredAt().isAfter(latestStoreTime.plus(STORE_SLACK))) {
        return true;
      }
    }
    return holder.acquiredAt().isAfter(clock.instant().plus(REPLICA_SLACK));
  }
}
