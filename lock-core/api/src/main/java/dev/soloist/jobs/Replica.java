package dev.soloist.jobs;

import dev.soloist.Owner;
import java.time.Duration;
import java.time.Instant;

/** A locker that has registered jobs, as its last heartbeat shows it. */
public interface Replica {

  /** Returns an id that is new at each start. */
  String id();

  /** Returns its process. */
  Owner owner();

  /** Returns its release of Soloist, such as {@code 0.2.0}. */
  String version();

  /** Returns the time of the heartbeat. */
  Instant seenAt();

  /** Returns how far its clock is ahead of the store's, or zero if that is too little to tell. */
  Duration clockOffset();
}
