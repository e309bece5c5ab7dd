package dev.soloist.internal.schedule;

import dev.soloist.Firing;
import dev.soloist.LockStatus;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.internal.job.JobFiring;
import dev.soloist.internal.registry.AttemptEntry;
import dev.soloist.internal.registry.Declared;
import dev.soloist.internal.registry.JobRecord;
import dev.soloist.internal.registry.PastFirings;
import dev.soloist.internal.registry.StoredRequest;
import dev.soloist.internal.registry.StoredRequest.Step;
import dev.soloist.internal.support.Log;
import dev.soloist.jobs.HistoryEntry.Origin;
import dev.soloist.jobs.JobRequest.Kind;
import dev.soloist.jobs.JobRequest.State;
import dev.soloist.jobs.JobRequest.StepState;
import dev.soloist.jobs.Schedule;
import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** The changes to a job's record that carry out operators' requests for one schedule. */
final class RequestedRuns {
  private final Services services;
  private final Timetable timetable;
  private final Schedule schedule;
  private final JobFiring job;
  private final BiConsumer<JobRecord, AttemptEntry> recordFromClaim;

  /** The newest claim at the last call of {@link #maintain}. */
  private volatile Instant claimed = Times.NEVER;

  /** Takes {@code recordFromClaim}, which records a run whose replica never reported its end. */
  RequestedRuns(
      Services services,
      Timetable timetable,
      JobFiring job,
      BiConsumer<JobRecord, AttemptEntry> recordFromClaim) {
    this.services = services;
    this.timetable = timetable;
    this.schedule = timetable.job().schedule();
    this.job = job;
    this.recordFromClaim = recordFromClaim;
  }

  private Instant now() {
    return services.clock().now();
  }

  private Stream<StoredRequest> ownIn(JobRecord record) {
    return record.requests().stream().filter(each -> each.schedule().equals(schedule.id()));
  }

  /**
   * Lists the firings of new requests, and expires those that no replica took.
   *
   * @param busy whether another run keeps the requests waiting
   */
  void maintain(JobRecord record, Declared declared, Claims claims, boolean busy) {
    claimed = claims.newest();
    Instant now = now();
    for (StoredRequest request : ownIn(record).filter(StoredRequest::isOpen).toList()) {
      if (request.isExpiredAt(now)) {
        request.expire(now);
        record.afterWrite(() -> warnOfExpiry(request));
      } else if (request.steps().isEmpty()) {
        listSteps(request, record, declared, claims);
      } else if (busy
          && !claims.paused()
          && now.isAfter(request.movedAt().plus(StoredRequest.PATIENCE.dividedBy(2)))) {
        request.move(now);
      }
    }
    RunRecord last = claims.last();
    if (last != null && last.outcome() == Outcome.SUCCEEDED) {
      leaveOut(record, last.firing(), StepState.ALREADY_SUCCEEDED);
    }
    record.dropOldRequests(now);
  }

  private void warnOfExpiry(StoredRequest request) {
    Log.LOG.log(
        Level.WARNING,
        "Request %s of %s for job %s has expired: no replica took it"
            .formatted(request.id(), request.requester(), Settings.quote(job.name())));
  }

  private void listSteps(
      StoredRequest request, JobRecord record, Declared declared, Claims claims) {
    Instant from = request.from();
    if (request.kind() == Kind.TRIGGER) {
      request.setSteps(List.of(new Step(from, StepState.WAITING, 1)), now());
      return;
    }
    PastFirings past =
        services
            .records()
            .past(job.name(), record, declared, claims.last(), claims.running(), now());
    List<Instant> firings =
        request.kind() == Kind.RERUN && past.isRecorded(from)
            ? List.of(from)
            : timetable
                .after(Times.justBefore(from))
                .takeWhile(firing -> !firing.isAfter(request.to()))
                .limit(StoredRequest.MAX_FIRINGS + 1)
                .toList();
    if (firings.isEmpty()) {
      request.end(State.REFUSED, whyNoFiring(request), now());
    } else if (firings.size() > StoredRequest.MAX_FIRINGS) {
      request.end(
          State.REFUSED,
          "The range has over %d firings. End it at %s, and then ask for the rest."
              .formatted(StoredRequest.MAX_FIRINGS, firings.get(StoredRequest.MAX_FIRINGS - 1)),
          now());
    } else {
      request.setSteps(
          firings.stream().map(firing -> past.stepFor(firing, request.isForced())).toList(), now());
    }
  }

  private String whyNoFiring(StoredRequest request) {
    if (!schedule.isPredictable()) {
      return "The past firings of " + schedule + " cannot be worked out. Trigger the job instead.";
    }
    Instant before = timetable.newest(Instant.EPOCH, request.from());
    Instant after = timetable.next(request.to());
    return "The schedule %s has no firing %s.%s%s"
        .formatted(
            schedule,
            request.kind() == Kind.RERUN
                ? "at " + request.from()
                : "from " + request.from() + " to " + request.to(),
            before == null ? "" : " The one before is " + before + ".",
            after == null ? "" : " The one after is " + after + ".");
  }

  /** Leaves a firing out of the unforced requests that were made before it may have succeeded. */
  void leaveOut(JobRecord record, Instant firing, StepState why) {
    ownIn(record)
        .filter(
            request -> request.isOpen() && !request.isForced() && request.kind() != Kind.TRIGGER)
        .forEach(
            request ->
                request.steps().stream()
                    .filter(step -> step.firing().equals(firing))
                    .filter(step -> step.state() == StepState.WAITING)
                    .forEach(step -> request.change(step, why, null, now())));
  }

  /** The request that progressed least recently comes first, so a backfill cannot starve others. */
  ExtraRun.Pending pendingIn(JobRecord record) {
    List<StoredRequest> open = ownIn(record).filter(StoredRequest::isOpen).toList();
    return open.stream()
        .sorted(Comparator.comparing(StoredRequest::movedAt))
        .flatMap(
            request ->
                request.first(StepState.WAITING).stream()
                    .map(
                        step ->
                            new ExtraRun.Pending(
                                runOf(record, request, step), request.movedAt(), true, true)))
        .findFirst()
        .orElse(open.isEmpty() ? ExtraRun.Pending.NONE : ExtraRun.Pending.RUNNING);
  }

  /**
   * A missed firing that no later one has passed is claimed as the schedule would claim it. No late
   * replica can then run it as well, and the job is no longer overdue.
   */
  private ExtraRun runOf(JobRecord record, StoredRequest request, Step step) {
    Instant firing = step.firing();
    boolean unclaimed =
        request.kind() != Kind.TRIGGER
            && step.attempt() == 1
            && firing.isAfter(claimed)
            && record
                .find(schedule)
                .filter(own -> firing.isAfter(own.since()) && !firing.isAfter(own.missedThrough()))
                .isPresent();
    return new Run(this, request.id(), request.requester(), step, unclaimed);
  }

  Optional<ExtraRun.Taken> takenIn(JobRecord record) {
    return ownIn(record)
        .flatMap(
            request ->
                request.taker().stream()
                    .map(
                        taker ->
                            new ExtraRun.Taken(
                                taker,
                                (fresh, status) ->
                                    afterVanished(fresh, request.id(), taker, status))))
        .findAny();
  }

  /**
   * Ends the step of a replica that has vanished. Even a step without a claim may have run, since
   * the store may have lost the claim, so it is never repeated.
   */
  private void afterVanished(JobRecord record, String id, String taker, LockStatus status) {
    StoredRequest request = takenBy(record, id, taker).orElse(null);
    Step step = request == null ? null : request.first(StepState.RUNNING).orElse(null);
    if (request == null || step == null) {
      return;
    }
    RunRecord claim =
        status.runs().stream().filter(run -> run.holderId().equals(taker)).findAny().orElse(null);
    if (claim == null) {
      request.noteUnknownEnd(step);
    } else {
      recordFromClaim.accept(
          record,
          AttemptEntry.of(
                  claim, schedule.id(), Optional.of(step.firing()), step.attempt(), Origin.REQUEST)
              .requestedBy(request.requester()));
    }
    boolean succeeded = claim != null && claim.outcome() == Outcome.SUCCEEDED;
    moveOn(record, id, taker, succeeded ? StepState.SUCCEEDED : StepState.FAILED);
  }

  private static Optional<StoredRequest> takenBy(JobRecord record, String id, String taker) {
    return record.request(id).filter(request -> request.taker().equals(Optional.of(taker)));
  }

  private void moveOn(JobRecord record, String id, String taker, StepState next) {
    takenBy(record, id, taker)
        .ifPresent(
            request ->
                request
                    .first(StepState.RUNNING)
                    .ifPresent(step -> request.change(step, next, null, now())));
  }

  private record Run(RequestedRuns all, String id, String requester, Step step, boolean unclaimed)
      implements ExtraRun {

    @Override
    public Instant firing() {
      return step.firing();
    }

    @Override
    public int attempt() {
      return step.attempt();
    }

    @Override
    public JobFiring jobFiring() {
      return unclaimed
          ? all.job.with(all.schedule.firing(firing())).as(JobFiring.Role.REQUESTED_MISS)
          : all.job.with(Firing.at(firing(), all.schedule.id())).as(JobFiring.Role.REQUEST);
    }

    @Override
    public void take(JobRecord record, Grant grant) {
      Instant now = all.now();
      StoredRequest request = record.request(id).orElse(null);
      if (request != null
          && request.isOpen()
          && !request.isExpiredAt(now)
          && request.steps().contains(step)) {
        request.change(step, StepState.RUNNING, grant.holderId(), now);
        if (request.kind() != Kind.TRIGGER) {
          record.find(all.schedule).ifPresent(declared -> declared.noteRequested(firing()));
        }
      }
    }

    @Override
    public void putBack(JobRecord record, Grant grant) {
      all.moveOn(record, id, grant.holderId(), StepState.WAITING);
    }

    @Override
    public void end(JobRecord record, Grant grant, AttemptEntry run, boolean threw) {
      boolean succeeded = run.outcome() == Outcome.SUCCEEDED;
      all.moveOn(record, id, grant.holderId(), succeeded ? StepState.SUCCEEDED : StepState.FAILED);
      if (succeeded) {
        record.request(id).ifPresent(request -> request.succeedAfterAll(step, all.now()));
      }
    }
  }
}
