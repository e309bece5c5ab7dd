package dev.soloist.internal.schedule;

import dev.soloist.internal.registry.MissedEntry;
import dev.soloist.internal.registry.Pause;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.jobs.ScheduledJob;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Questions about a schedule's firings, whose cost does not grow with the length of a gap. */
record Timetable(ScheduledJob job) {

  @Nullable Instant next(Instant after) {
    return job.schedule().next(after).orElse(null);
  }

  Instant dueTime(Instant firing) {
    return job.dueTime(firing);
  }

  Duration lag(Instant firing) {
    return Duration.between(firing, dueTime(firing));
  }

  /** Streams the firings after an instant. */
  Stream<Instant> after(Instant after) {
    return Stream.iterate(next(after), Objects::nonNull, this::next);
  }

  boolean hasFiringBetween(Instant after, Instant before) {
    Instant next = next(after);
    return next != null && next.isBefore(before);
  }

  @Nullable Instant nextOutside(List<Pause> pauses, Instant after) {
    Instant firing = next(after);
    for (Pause pause : pauses) {
      if (firing != null && pause.covers(firing)) {
        firing = pause.lasts() ? null : next(pause.until());
      }
    }
    return firing;
  }

  /** Returns the newest firing after one instant and up to another, by bisection. */
  @Nullable Instant newest(Instant after, Instant through) {
    Instant newest = next(after);
    if (newest == null || newest.isAfter(through)) {
      return null;
    }
    Instant limit = through;
    // The very next firing is tried first, since there is seldom one.
    for (Instant probe = newest; probe.isBefore(limit); probe = middle(newest, limit)) {
      Instant found = next(probe);
      if (found != null && !found.isAfter(through)) {
        newest = found;
      } else {
        limit = probe;
      }
    }
    return newest;
  }

  private static Instant middle(Instant low, Instant high) {
    return low.plusMillis(Math.max(0, Duration.between(low, high).toMillis() / 2));
  }

  /** Returns the newest firing after an instant that is due at another. */
  @Nullable Instant newestDue(Instant after, Instant at) {
    Instant newest = newest(after, at);
    return newest != null && dueTime(newest).isAfter(at)
        ? newest(after, Times.justBefore(newest))
        : newest;
  }

  /** Describes the firings from the first one up to an instant. */
  MissedEntry stretch(Instant first, Instant through, HistoryEntry.Cause cause) {
    Instant last = Objects.requireNonNullElse(newest(first, through), first);
    long others =
        after(first)
            .takeWhile(firing -> !firing.isAfter(last))
            .limit(MissedEntry.MAX_COUNT - 1)
            .count();
    return new MissedEntry(job.schedule().id(), first, last, others + 1, cause);
  }
}
