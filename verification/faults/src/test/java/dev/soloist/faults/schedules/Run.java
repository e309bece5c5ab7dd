package dev.soloist.faults.schedules;

import java.time.Instant;

/**
 * One start of a job, as the job itself wrote it down.
 *
 * @param nanoTime when it started, by the monotonic clock, which all processes share and none fakes
 */
record Run(
    String job, String replica, Instant firing, int attempt, long token, long nanoTime, End end) {

  enum End {
    RETURNS,
    THROWS,
    HANGS
  }

  /** Returns the start by the wall clock of the process that asks. */
  Instant startedAt() {
    return Instant.now().minusNanos(System.nanoTime() - nanoTime);
  }

  String toLine() {
    return "%s %s %s %s %s %s %s".formatted(job, replica, firing, attempt, token, nanoTime, end);
  }

  static Run parse(String line) {
    String[] words = line.split(" ", -1);
    return new Run(
        words[0],
        words[1],
        Instant.parse(words[2]),
        Integer.parseInt(words[3]),
        Long.parseLong(words[4]),
        Long.parseLong(words[5]),
        End.valueOf(words[6]));
  }
}
