package dev.soloist.faults;

import dev.soloist.LockMode;

/** One request for a lock or a firing, gathered from its lines. What never happened is NEVER. */
final class Request {
  static final long NEVER = Long.MAX_VALUE;
  static final String DONE = "DONE";
  static final String FAILED = "FAILED";
  static final String UNANSWERED = "UNANSWERED";

  final Life life;
  final String id;
  final String name;
  final LockMode mode;

  /** The nominal time in milliseconds, or 0 for a plain lock. */
  final long firing;

  final long asked;
  long granted = NEVER;
  long token;

  /** The last time at which the holder had its lease confirmed. */
  long validUntil = Long.MIN_VALUE;

  long told = NEVER;
  long ended = NEVER;
  long answered = NEVER;
  String outcome = UNANSWERED;

  Request(Life life, Event ask) {
    this.life = life;
    this.id = ask.text(0);
    this.name = ask.text(1);
    this.mode = LockMode.parse(ask.text(2));
    this.firing = ask.number(3);
    this.asked = ask.time();
  }

  void add(Event event) {
    switch (event.type()) {
      case GRANT -> {
        granted = event.time();
        token = event.number(1);
      }
      case HELD -> validUntil = event.time();
      case LOST -> told = event.time();
      case END -> ended = event.time();
      case ANSWER -> {
        answered = event.time();
        outcome = event.text(1);
      }
      default -> throw new IllegalArgumentException("Not a line of a request: " + event);
    }
  }

  boolean wasGranted() {
    return granted != NEVER;
  }

  boolean wasValid() {
    return validUntil >= granted;
  }

  /** Returns when the holder stopped working in good faith: it was told, finished or died. */
  long believedUntil() {
    return Math.min(Math.min(told, ended), life.last());
  }

  /** Returns when the request's last call returned, or its process died. */
  long over() {
    return Math.min(answered, life.last());
  }

  @Override
  public String toString() {
    return "%s request %s%s"
        .formatted(life.name(), id, wasGranted() ? " (token " + token + ")" : "");
  }
}
