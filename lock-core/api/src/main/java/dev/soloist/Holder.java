package dev.soloist;

import dev.soloist.internal.acquire.Purpose;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A grant as the store sees it. Times are the store's, or the holder's where it has no clock.
 *
 * @param id the grant's unique id
 * @param mode how it holds the name
 * @param token its fencing token
 * @param owner its process
 * @param acquiredAt when it was granted
 * @param expiresAt when it ends unless renewed; null where it lives with a process or session
 * @param released whether it was closed, and only its minimum hold keeps the name taken
 */
public record Holder(
    String id,
    LockMode mode,
    long token,
    Owner owner,
    Instant acquiredAt,
    @Nullable Instant expiresAt,
    boolean released) {

  /** Returns whether this is the leader of an {@link Election}, and not a plain lock or a job. */
  public boolean isLeader() {
    return Purpose.isLeader(id);
  }
}
