package dev.soloist.faults;

import java.util.List;

/**
 * Checks that the fence keeps out stale holders, and only those. Counting updates would not do: any
 * distinct tokens keep a counter right, by refusing the writes of holders that are still valid.
 */
final class FenceChecks {
  private FenceChecks() {}

  static void check(History history, Verdict verdict, Task lock) {
    Limits limits = new Limits(history);
    long value = 0;
    Request newest = null;
    for (Event access : history.events(Event.Type.ACCESS, lock)) {
      Request holder = history.request(access.text(1));
      Request fence = newest == null ? holder : newest;
      boolean write = access.number(3) > 0;
      long time = access.time();
      if (!access.flag(4) && holder.validUntil > time) {
        verdict.add(
            Promise.FENCING,
            time,
            "%s: %s was refused while valid, because of %s".formatted(lock.name(), holder, fence),
            limits
                .lowerToken(fence, holder)
                .or(() -> limits.lostLock(time, List.of(holder), fence)));
      } else if (!access.flag(4)) {
        verdict.count(Figure.STALE_WRITES, write ? 1 : 0);
      } else if (!write) {
        newest = holder;
      } else {
        verdict.count(Figure.UPDATES);
        if (access.number(3) != value + 1) {
          verdict.add(
              Promise.FENCING,
              time,
              "%s: %s wrote %d over %d".formatted(lock.name(), holder, access.number(3), value),
              limits.lowerToken(holder, fence));
        }
        value = access.number(3);
      }
    }
  }
}
