package dev.soloist.simulation.check;

import dev.soloist.jobs.JobRequest;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An operator's request, from the moment that the operator asks. */
public final class Request {
  final String requester;
  final JobRequest.Kind kind;
  final boolean forced;

  /** What the operator was last shown. It stays null if the request was refused, or is in doubt. */
  @Nullable JobRequest shown;

  boolean refused;

  /** Makes one whose requester no other request has, so that its runs can be told apart. */
  public Request(String requester, JobRequest.Kind kind, boolean forced) {
    this.kind = kind;
    this.requester = requester;
    this.forced = forced;
  }

  public void show(JobRequest state) {
    shown = state;
  }

  /** Returns its id, if the operator was last shown that it failed. */
  public Optional<String> idIfFailed() {
    return Optional.ofNullable(shown)
        .filter(last -> last.state() == JobRequest.State.FAILED)
        .map(JobRequest::id);
  }

  /** Notes that the operator was told that it will not run. */
  public void refuse() {
    refused = true;
  }

  @Override
  public String toString() {
    return (forced ? "forced " : "") + kind + " of " + requester;
  }
}
