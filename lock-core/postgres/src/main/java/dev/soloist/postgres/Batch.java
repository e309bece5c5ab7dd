package dev.soloist.postgres;

import dev.soloist.LockStoreException;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.BatchStep;
import dev.soloist.spi.Release;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One batch of acquires and releases, which {@code batch.sql} makes in one transaction. If the
 * server refuses that, as for a damaged record or a row that stays locked, nothing has changed and
 * the steps are left to their single calls.
 */
final class Batch {
  private final Config config;
  private final Steps steps;
  private final Watchdog watchdog;

  // The steps that have no answer yet.
  private List<BatchStep<AcquireRequest, AcquireResult>> acquires;
  private List<BatchStep<Release, Boolean>> releases;

  private @Nullable LockStoreException lostReply;

  Batch(
      Config config,
      Steps steps,
      Watchdog watchdog,
      List<BatchStep<AcquireRequest, AcquireResult>> acquires,
      List<BatchStep<Release, Boolean>> releases) {
    this.config = config;
    this.steps = steps;
    this.watchdog = watchdog;
    this.acquires = acquires;
    this.releases = releases;
  }

  Need need() {
    return releases.isEmpty() ? Need.ANY : Need.RELEASE;
  }

  /** Answers what it can. It may be called again on another link, after that one was lost. */
  Batch run(Link link, Session.@Nullable Open session) throws SQLException {
    try {
      send(link, session, false);
      // Replicas reach the same firings together, so the steps that were skipped as locked are
      // mostly blocked by one other batch. Send them again, and let the first wait for that batch.
      if (acquires.size() + releases.size() > 1) {
        send(link, session, true);
      }
    } catch (SQLException e) {
      if (Errors.isDisconnect(e)) {
        lostReply = Errors.ofStep(config, e);
        throw e;
      }
      if (session != null && Errors.mayLeaveKeysLocked(e)) {
        link.abort();
      }
      if (link.isBroken() || Errors.isReadOnly(e) || Errors.state(e).equals(Errors.SESSION_MOVED)) {
        throw e;
      }
    }
    return this;
  }

  /**
   * Throws if steps are unanswered and an earlier try, whose reply was lost, may have applied them.
   */
  void requireNoDoubt() {
    if (lostReply != null && acquires.size() + releases.size() > 0) {
      throw lostReply;
    }
  }

  private void send(Link link, Session.@Nullable Open session, boolean firstWaits)
      throws SQLException {
    List<List<@Nullable Object>> calls = new ArrayList<>();
    for (var step : acquires) {
      AcquireRequest request = step.request();
      calls.add(steps.arguments(request, session != null && session.isNew(request)));
    }
    for (var step : releases) {
      Release release = step.request();
      calls.add(
          steps.arguments(release, session == null ? null : session.held.get(release.holderId())));
    }
    Long key = session == null ? null : session.key;
    Iterator<String> replies =
        watchdog.guard(link, same -> steps.batch(same, key, firstWaits, calls)).iterator();
    acquires = unanswered(acquires, replies, (step, reply) -> acquired(step, reply, session));
    releases = unanswered(releases, replies, (step, reply) -> released(step, reply, session));
  }

  private static <S> List<S> unanswered(
      List<S> asked, Iterator<String> replies, BiConsumer<S, String> answer) {
    List<S> passedOver = new ArrayList<>();
    for (S step : asked) {
      String reply = replies.next();
      if (reply.isEmpty()) {
        passedOver.add(step);
      } else {
        answer.accept(step, reply);
      }
    }
    return passedOver;
  }

  private void acquired(
      BatchStep<AcquireRequest, AcquireResult> step, String reply, Session.@Nullable Open session) {
    AcquireRequest request = step.request();
    try {
      AcquireResult result =
          Steps.acquired(reply, session == null ? request.lease() : session.idleTimeout);
      step.answer(session == null ? result : session.note(request, result));
    } catch (SQLException damaged) {
      step.fail(lostReply != null ? lostReply : Errors.ofStep(config, damaged));
    }
  }

  private void released(
      BatchStep<Release, Boolean> step, String reply, Session.@Nullable Open session) {
    boolean wasLive = Boolean.parseBoolean(reply);
    if (session != null) {
      session.held.remove(step.request().holderId());
    }
    if (session == null && !wasLive && lostReply != null) {
      // The first try may have been the release, so this is no sign of a lost lease.
      step.fail(lostReply);
    } else if (!Steps.needsConfirming(step.request(), wasLive)) {
      // Otherwise it is left to the single call, since a release is safe to repeat.
      step.answer(wasLive);
    }
  }
}
