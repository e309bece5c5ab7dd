package dev.soloist.simulation.check;

import java.time.Instant;

/** A stretch of true time. It lasts until it is ended. */
public final class Span {
  final Instant from;
  Instant until = Instant.MAX;

  public Span(Instant from) {
    this.from = from;
  }

  public void end(Instant time) {
    until = time;
  }

  boolean overlaps(Instant start, Instant end) {
    return !from.isAfter(end) && !until.isBefore(start);
  }
}
