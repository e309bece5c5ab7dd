package dev.soloist.redis;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.soloist.LockStoreException;
import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An answer that servers give about each other. One caller at a time brings it up to date, while
 * the others go on with the last one, as all do while no server answers.
 */
final class Discovery<T> {
  private static final long PAUSE_NANOS = MILLISECONDS.toNanos(100);

  private final Supplier<T> lookUp;
  private final long maxAgeNanos;
  private final Duration timeout;
  private final Semaphore turn = new Semaphore(1);
  private volatile @Nullable T known;
  private volatile boolean doubted;
  private volatile long askedAt;
  private volatile long pauseNanos;

  Discovery(Supplier<T> lookUp, Duration maxAge, Duration timeout) {
    this.lookUp = lookUp;
    this.maxAgeNanos = maxAge.toNanos();
    this.timeout = timeout;
  }

  T get() {
    T last = known;
    if (last == null) {
      return first();
    }
    if (!isDue() || !turn.tryAcquire()) {
      return last;
    }
    try {
      return ask();
    } catch (LockStoreException e) {
      // Servers that are slow to fail must not slow down every call.
      pauseNanos = Math.max(PAUSE_NANOS, 5 * (System.nanoTime() - askedAt));
      doubted = true;
      return last;
    } finally {
      turn.release();
    }
  }

  void doubt() {
    doubted = true;
  }

  /** Returns the first server's answer, and moves those that gave none to the end of the line. */
  static <S, T> T firstAnswer(Deque<S> servers, Function<S, T> question) {
    LockStoreException failure = null;
    for (int left = servers.size(); left > 0; left--) {
      try {
        return question.apply(servers.getFirst());
      } catch (LockStoreException e) {
        failure = e;
        servers.addLast(servers.removeFirst());
      }
    }
    // Whatever became of the question, no step was sent.
    throw LockStoreException.refused(
        String.valueOf(requireNonNull(failure).getMessage()), failure.getCause());
  }

  private boolean isDue() {
    long age = System.nanoTime() - askedAt;
    return age > pauseNanos && (doubted || age > maxAgeNanos);
  }

  private T first() {
    if (!Background.acquire(turn, timeout)) {
      throw LockStoreException.refused(
          "No Redis server of the URL has answered yet. Check the addresses and the network.",
          null);
    }
    try {
      T meanwhile = known;
      return meanwhile == null ? ask() : meanwhile;
    } finally {
      turn.release();
    }
  }

  private T ask() {
    doubted = false;
    askedAt = System.nanoTime();
    T answer = lookUp.get();
    pauseNanos = PAUSE_NANOS;
    known = answer;
    return answer;
  }
}
