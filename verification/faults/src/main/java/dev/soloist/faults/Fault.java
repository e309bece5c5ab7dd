package dev.soloist.faults;

/**
 * A fault, as planned (counted from the start of the run) or as it happened.
 *
 * @param target a replica, or {@link #SERVER}
 * @param amount the skew, the step or the delay, in milliseconds
 */
record Fault(FaultKind kind, int target, long start, long end, long amount) {
  static final int SERVER = Terms.REPLICAS;

  boolean overlaps(long from, long to) {
    return start <= to && from <= end;
  }
}
