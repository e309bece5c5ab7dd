package dev.soloist.internal.leader;

import dev.soloist.LockAdmin;
import dev.soloist.LockException;
import dev.soloist.internal.acquire.Acquirer;
import dev.soloist.internal.time.Timeline;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The candidates of one locker, and the services that they share. */
public final class Elections {
  final Acquirer acquirer;
  final LockAdmin admin;
  final Timeline timeline;
  final Duration drainTimeout;

  private final Set<Candidate> candidates = new HashSet<>();
  private boolean stopped;

  public Elections(Acquirer acquirer, LockAdmin admin, Timeline timeline, Duration drainTimeout) {
    this.acquirer = acquirer;
    this.admin = admin;
    this.timeline = timeline;
    this.drainTimeout = drainTimeout;
  }

  synchronized void add(Candidate candidate) {
    if (stopped) {
      throw new LockException(candidate + " was not started: the locker is closed");
    }
    candidates.add(candidate);
  }

  synchronized void remove(Candidate candidate) {
    candidates.remove(candidate);
  }

  /** Withdraws every candidate. It does not wait: the locker drains leaders like other work. */
  public void stopAll() {
    List<Candidate> all;
    synchronized (this) {
      stopped = true;
      all = List.copyOf(candidates);
    }
    all.forEach(Candidate::withdraw);
  }
}
