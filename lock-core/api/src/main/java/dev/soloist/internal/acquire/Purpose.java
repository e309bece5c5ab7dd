package dev.soloist.internal.acquire;

/**
 * Why a lock is asked for. The holder's id ends in a mark of it, since format 1 has no other room
 * to tell a job's real runs from claims that only hold back replicas with its former identity.
 */
public enum Purpose {
  /** The caller gets the lease. */
  LEASE(""),
  /** User code runs under the lease, so closing the locker must wait for it. */
  WORK(""),
  /** Held beside a job's own lease, under its former name. */
  FORMER_NAME("-n"),
  /** Claims a firing under a former schedule id, and is released at once. */
  FORMER_SCHEDULE("-s"),
  /** The same, by a replica that has lately seen others run the job under that id. */
  FORMER_SCHEDULE_IN_USE("-u");

  final String mark;

  Purpose(String mark) {
    this.mark = mark;
  }

  /** Returns whether the holder only stands in for a run under another name or schedule id. */
  public static boolean isStandIn(String holderId) {
    return FORMER_NAME.marks(holderId) || isMomentary(holderId);
  }

  static boolean isMomentary(String holderId) {
    return FORMER_SCHEDULE.marks(holderId) || FORMER_SCHEDULE_IN_USE.marks(holderId);
  }

  /**
   * The mark is a third part of the id, so that a counter such as {@code -n} is not taken for it.
   */
  public boolean marks(String holderId) {
    return holderId.endsWith(mark) && holderId.indexOf('-') < holderId.length() - mark.length();
  }
}
