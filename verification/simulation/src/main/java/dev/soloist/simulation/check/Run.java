package dev.soloist.simulation.check;

import dev.soloist.Lease;
import dev.soloist.jobs.JobRequest;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A job's body, a leader's term, or work under a lock, as it saw itself. */
public final class Run {
  final String name;
  final String node;
  final @Nullable Instant firing;
  final int attempt;
  final long token;
  final @Nullable Request request;
  final Instant startedAt;
  Instant lastSeenAt;
  boolean threw;
  private boolean ended;

  public Run(Lease lease, String node, @Nullable Request request, Instant now) {
    this.name = lease.name();
    this.node = node;
    this.firing = lease.firing().orElse(null);
    this.attempt = lease.attempt();
    this.token = lease.token();
    this.request = request;
    this.startedAt = now;
    this.lastSeenAt = now;
  }

  public void goOn(Instant now) {
    lastSeenAt = now;
  }

  /** Never called if its process dies first. */
  public void end(Instant now, boolean threw) {
    this.lastSeenAt = now;
    this.ended = true;
    this.threw = threw;
  }

  boolean returned() {
    return ended && !threw;
  }

  /** Returns whether it is a run of its own, whose firing is only the time of a request. */
  boolean isTriggered() {
    return request != null && request.kind == JobRequest.Kind.TRIGGER;
  }

  boolean isRequested() {
    return request != null;
  }

  @Override
  public String toString() {
    return "%s%s attempt %d on %s at %s with token %d%s"
        .formatted(
            name,
            firing == null ? "" : " " + firing,
            attempt,
            node,
            startedAt,
            token,
            request == null ? "" : " for the " + request);
  }
}
