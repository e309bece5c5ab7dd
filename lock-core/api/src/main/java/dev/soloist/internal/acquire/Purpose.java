package dev.soloist.internal.acquire;

import dev.soloist.RunRecord;
import java.time.Instant;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Why a lock is asked for. The holder's id ends in a mark of it, since format 1 has no other room
 * to tell a leader from other holders, or a job's real runs from claims that only hold back
 * replicas with its former identity.
 */
public enum Purpose {
  /** The caller gets the lease. */
  LEASE(""),
  /** User code runs under the lease, so closing the locker must wait for it. */
  WORK(""),
  /** The same, for a retry or a requested run, which a due firing waits for. */
  EXTRA("-r"),
  /** A leader's task runs under the lease. */
  LEADER("-l"),
  /** Held beside a job's own lease, under its former name. */
  FORMER_NAME("-n"),
  /** Claims a firing under a former schedule id, and is released at once. */
  FORMER_SCHEDULE("-s");

  /**
   * The mark is a third part of the id, so that a counter such as {@code -n} is not taken for it.
   */
  private static final Pattern STAND_IN = Pattern.compile("[^-]+-[^-]+(-[ns])([0-9a-z]{1,10})?");

  private static final Pattern LEADING = Pattern.compile("[0-9a-f]+-[0-9a-z]+" + LEADER.mark);

  /** How the schedule ids of retries start, and those of requested runs. */
  public static final String RETRY_ID = "retry-";

  public static final String REQUEST_ID = "request-";

  private final String mark;

  Purpose(String mark) {
    this.mark = mark;
  }

  /** Returns the end of a holder's id. See {@link #realFiringBehind}. */
  String mark(@Nullable Instant realFiring) {
    return realFiring == null
        ? mark
        : mark + Long.toString(Math.max(0, realFiring.toEpochMilli()), Character.MAX_RADIX);
  }

  /** Returns whether the holder only stands in for a run under another name or schedule id. */
  public static boolean isStandIn(String holderId) {
    return STAND_IN.matcher(holderId).matches();
  }

  /** Returns the newest real firing whose record a stand-in's claim has replaced, if any. */
  public static Optional<Instant> realFiringBehind(String holderId) {
    Matcher id = STAND_IN.matcher(holderId);
    return Optional.ofNullable(id.matches() ? id.group(2) : null)
        .map(millis -> Instant.ofEpochMilli(Long.parseLong(millis, Character.MAX_RADIX)));
  }

  public static boolean isExtra(String holderId) {
    return holderId.endsWith(EXTRA.mark) && holderId.indexOf('-') < holderId.lastIndexOf('-');
  }

  public static boolean isUnderDerivedId(RunRecord run) {
    return isExtra(run.holderId())
        && (run.schedule().startsWith(RETRY_ID) || run.schedule().startsWith(REQUEST_ID));
  }

  public static boolean isLeader(String holderId) {
    return LEADING.matcher(holderId).matches();
  }

  static boolean isMomentary(String holderId) {
    Matcher id = STAND_IN.matcher(holderId);
    return id.matches() && id.group(1).equals(FORMER_SCHEDULE.mark);
  }
}
