package dev.soloist.faults;

import java.util.List;

/**
 * One line of a history.
 *
 * @param time {@link System#nanoTime}, which on Linux is one clock for all processes
 */
record Event(long time, Type type, List<String> fields) {
  /** The kinds of line, each with its fields. */
  enum Type {
    /** Conductor: store, seed, wall clock in milliseconds, cores. */
    RUN,
    /** Conductor, before it injects: fault id, kind, target, amount. */
    FAULT,
    /** Conductor, once the fault is over: fault id. */
    HEAL,
    /** Conductor: every member of the store has just served a lock, over a direct link. */
    PROBE,
    /** Conductor: counter, token, value, whether the fence accepted it. */
    WRITE,
    /** Conductor: the replicas are told to stop their work. */
    QUIET,
    /** Conductor, after the work: a name that it could take. */
    FREE,
    /** Conductor: replica, open connections before and after its locker closed. */
    CONNECTIONS,
    /** Replica, once it has reached the store: replica, measured clock skew in milliseconds. */
    READY,
    /** Replica: the machine's runnable threads. */
    BEAT,
    /** Replica, before the call: request id, name, mode, firing in milliseconds or 0. */
    ASK,
    /** Replica, after the grant: request id, token. */
    GRANT,
    /** Replica, stamped before {@code isHeld} said true: request id. */
    HELD,
    /** Replica, from the loss callback: request id. */
    LOST,
    /** Replica, when the work is over and before the release: request id. */
    END,
    /** Replica, when all calls have returned: request id, outcome, and any message. */
    ANSWER,
    /** Replica, when its work has stopped: leases that its locker still holds. */
    IDLE,
    /** Replica, after closing its locker: the threads that remain. */
    CLOSED,
    /** Anybody: something that no fault explains, such as an undeclared exception. */
    ERROR
  }

  static Event parse(String line) {
    List<String> words = List.of(line.split(" ", -1));
    return new Event(
        Long.parseLong(words.get(0)), Type.valueOf(words.get(1)), words.subList(2, words.size()));
  }

  String text(int field) {
    return fields.get(field);
  }

  long number(int field) {
    return Long.parseLong(fields.get(field));
  }
}
