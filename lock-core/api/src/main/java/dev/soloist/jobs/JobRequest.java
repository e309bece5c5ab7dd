package dev.soloist.jobs;

import dev.soloist.LockAdmin;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * An operator's request to run a job, at one moment. {@link LockAdmin#request} reads it again. One
 * live replica runs each of its firings, once and oldest first, under the job's lock.
 */
public interface JobRequest {

  /** Returns an id that is unique within its job. */
  String id();

  /** Returns what was asked for. */
  Kind kind();

  /** Returns the id of the schedule whose firings it runs. */
  String schedule();

  /** Returns the start of the range, or else the one firing. */
  Instant from();

  /** Returns the end of the range, which belongs to it, or else the one firing. */
  Instant to();

  /** Returns whether it only lists its firings. */
  boolean isDryRun();

  /** Returns who asked. */
  String requester();

  /** Returns when it was made. */
  Instant requestedAt();

  /** Returns how far it has got. */
  State state();

  /** Returns why it was refused, expired or was cancelled, in a sentence. */
  Optional<String> reason();

  /** Returns its firings, oldest first. There are none until a replica has listed them. */
  List<Step> steps();

  /** What a request asks for. */
  enum Kind {
    /** One run, whose firing is the time of the request. */
    TRIGGER,
    /** One past firing. */
    RERUN,
    /** The past firings of a range. */
    BACKFILL
  }

  /** How far a request has got. */
  enum State {
    /** No firing has started yet: no replica has seen it, or the job is busy. */
    WAITING,
    /** A firing has started, and some are left. */
    RUNNING,
    /** Every firing that it ran succeeded, or it is a dry run that has been answered. */
    SUCCEEDED,
    /** It is over, and some firing did not succeed. */
    FAILED,
    /** A replica found that it cannot be carried out. */
    REFUSED,
    /** No replica took its next firing for 10 minutes, although the job was not busy. */
    EXPIRED,
    /** An operator cancelled it. */
    CANCELLED;

    /** Returns whether no further firing will start. */
    public boolean isOver() {
      return this != WAITING && this != RUNNING;
    }
  }

  /** One firing of a request. */
  interface Step {

    /** Returns the nominal time. */
    Instant firing();

    /** Returns what became of it. */
    StepState state();
  }

  /** What became of one firing of a request. Later releases may add constants. */
  enum StepState {
    /** It is to be run. In a request that is over, it was not. */
    WAITING,
    /** A replica runs it. */
    RUNNING,
    /** It ran and returned. */
    SUCCEEDED,
    /** It threw, crashed or lost its lease. A replica that was only cut off may yet correct it. */
    FAILED,
    /** It is left out, since it had succeeded. {@link RequestOptions#withForce} runs it. */
    ALREADY_SUCCEEDED,
    /** It is left out, since it may have succeeded. {@link RequestOptions#withForce} runs it. */
    NOT_ON_RECORD,
    /** It is left out, since its schedule is running it, or still will. */
    STILL_SCHEDULED;

    /** Returns whether the request does not run it. */
    public boolean isLeftOut() {
      return this == ALREADY_SUCCEEDED || this == NOT_ON_RECORD || this == STILL_SCHEDULED;
    }
  }
}
