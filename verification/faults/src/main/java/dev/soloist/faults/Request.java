package dev.soloist.faults;

import dev.soloist.LockMode;

/**
 * One request for a lock or a firing, gathered from its lines: all tries under one holder id, and
 * the run that followed. What never happened is NEVER.
 */
final class Request {
  static final long NEVER = Long.MAX_VALUE;

  /** What the store said. */
  enum Answer {
    GRANTED,
    BUSY,
    ALREADY_CLAIMED,
    /** Any other refusal, such as a pause. */
    DECLINED,
    /** The call failed, and surely changed nothing. */
    FAILED,
    /** The call failed, and may have taken effect. */
    IN_DOUBT,
    /** The call never returned. */
    NONE
  }

  final Life life;
  final String id;
  final String name;
  final LockMode mode;
  final long asked;

  /** The nominal time in milliseconds, or 0. A retry claims none, and learns it at its start. */
  long firing;

  long answered = NEVER;
  Answer answer = Answer.NONE;
  private boolean doubted;

  long token;
  long started = NEVER;
  int attempt;

  /** The last time at which the holder had its lease confirmed. */
  long validUntil = Long.MIN_VALUE;

  long told = NEVER;
  long ended = NEVER;
  boolean threw;
  long released = NEVER;

  /** What its release told the store of the run. */
  String outcome = "null";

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
      case ASK -> {
        answered = NEVER;
        answer = Answer.NONE;
      }
      case ANSWER -> {
        answered = event.time();
        answer = Answer.valueOf(event.text(1));
        doubted |= answer == Answer.IN_DOUBT;
        token = answer == Answer.GRANTED ? event.number(2) : token;
      }
      case START -> {
        started = event.time();
        token = event.number(1);
        firing = event.number(2);
        attempt = (int) event.number(3);
      }
      case HELD -> validUntil = event.time();
      case LOST -> told = event.time();
      case END -> {
        ended = event.time();
        threw = event.flag(1);
      }
      case RELEASE -> {
        released = event.time();
        outcome = event.text(1);
      }
      default -> throw new IllegalArgumentException("Not a line of a request: " + event);
    }
  }

  /** Returns whether its holder id is marked as that of a retry or of an operator's request. */
  boolean isExtra() {
    return id.matches(".+-.+-r");
  }

  boolean ran() {
    return started != NEVER;
  }

  boolean wasValid() {
    return validUntil >= started;
  }

  /** Returns whether a try failed in doubt or never returned, so that it may act at any time. */
  boolean lostAReply() {
    return doubted || answer == Answer.NONE;
  }

  /** Returns whether the store granted it, or may have. */
  boolean mayHaveHeld() {
    return token != 0 || lostAReply();
  }

  /** Returns when the holder stopped working in good faith: it was told, finished or died. */
  long believedUntil() {
    return Math.min(Math.min(told, ended), life.last());
  }

  /** Returns when its run or else its last try ended, or its process died. */
  long over() {
    return Math.min(ran() ? ended : answered, life.last());
  }

  @Override
  public String toString() {
    return "%s request %s (%s)".formatted(life.name(), id, ran() ? "token " + token : answer);
  }
}
