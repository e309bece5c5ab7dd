package dev.soloist;

import dev.soloist.jobs.HistoryEntry;
import dev.soloist.jobs.RegisteredJob;
import dev.soloist.jobs.Replica;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * An operator's view of a store's namespace, across all replicas. A method throws {@link
 * LockStoreException} if the store fails.
 */
public interface LockAdmin {

  /** Returns what the store knows about the name; for an unused one, nothing. */
  LockStatus inspect(String name);

  /** Streams the names that are held, in no set order. Pages are fetched as they are needed. */
  Stream<LockStatus> locks();

  /** Streams the jobs that have run or are paused, in no set order, page by page. */
  Stream<LockStatus> jobs();

  /**
   * Streams the jobs that were registered or have a history, in no set order, page by page. A
   * record that cannot be read is listed with its {@linkplain RegisteredJob#damage damage}.
   */
  Stream<RegisteredJob> registry();

  /** Returns what the registry says of one job. */
  Optional<RegisteredJob> registered(String job);

  /**
   * Streams the job's last 100 entries, and up to 20 older failures, the last recorded first. Pages
   * are fetched as they are needed. What cannot be read is left out, with a warning.
   */
  Stream<HistoryEntry> history(String job);

  /** Returns the live replicas that have registered jobs. */
  List<Replica> replicas();

  /** Skips the job's firings and manual runs until it is resumed. A run in progress goes on. */
  void pause(String job);

  /** Lets the job run again. Firings that were skipped meanwhile are not made up for. */
  void resume(String job);

  /**
   * Frees the name at once, and returns how many holders it had. They learn of it as a loss at
   * their next renewal, so they may overlap a successor until then.
   *
   * @throws LockStoreException also where the store cannot end a holder; the message says why
   */
  int forceRelease(String name);

  /** Forgets the job's claimed firings and last runs, so that any firing can run again. */
  void reset(String job);

  /** Removes what dead holders left behind, and returns how many records that was. */
  int sweep();

  /** Makes one round trip, and returns the store's time if it has a clock. */
  Optional<Instant> ping();

  /**
   * Takes and releases the shared lock {@code soloist:probe}, without events. Unlike a {@link
   * #ping}, it fails on a store that answers but cannot be written to.
   */
  void probe();

  /** Checks reachability, round-trip time, clock offset and the store's set-up. Never throws. */
  List<Finding> diagnose();

  /** Returns the kind and address of the store, without credentials. */
  String describe();
}
