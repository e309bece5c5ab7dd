package dev.soloist.redis;

import dev.soloist.LockStoreException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Predicate;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;

/**
 * One server. Renewals have a connection to themselves, so that no crowd of callers starves them.
 */
final class Node implements AutoCloseable {
  private final String name;
  private final Connections connections;
  private final Duration timeout;
  private final Semaphore calls;
  private final Semaphore renewals = new Semaphore(1, true);
  private volatile boolean closed;

  /** Makes one that serves {@code callers} threads at once, beside renewals. */
  Node(String name, Connections connections, int callers, Duration timeout) {
    this.name = name;
    this.connections = connections;
    this.timeout = timeout;
    this.calls = new Semaphore(Math.max(1, callers));
  }

  /** Does work that is safe to repeat on one connection, or throws a {@link LockStoreException}. */
  <T> T use(Function<Link, T> work) {
    return use(false, work, reply -> false);
  }

  /**
   * Does the work, and does it once more if the connection turns out to be dead, as idle ones are
   * after a restart of the server.
   *
   * @param inconclusive whether a result of the second try leaves open what the first one did
   */
  <T> T use(boolean renewal, Function<Link, T> work, Predicate<T> inconclusive) {
    Semaphore lane = renewal ? renewals : calls;
    if (!Background.acquire(lane, timeout)) {
      throw LockStoreException.refused(
          "No connection to "
              + name
              + " came free within "
              + timeout.toMillis()
              + " ms. Check the server and the network, or raise connections.",
          null);
    }
    try {
      JedisException first;
      try (Link link = borrow()) {
        try {
          return work.apply(link);
        } catch (JedisConnectionException e) {
          connections.forgetIdle();
          if (link.isAborted()) {
            throw new JedisConnectionException("the call took too long");
          }
          if (Errors.isTimeout(e)) {
            throw e;
          }
          first = e;
        }
      } catch (JedisException e) {
        throw Errors.failed(name, e);
      }
      return repeat(work, inconclusive, first);
    } finally {
      lane.release();
    }
  }

  private <T> T repeat(Function<Link, T> work, Predicate<T> inconclusive, JedisException first) {
    T result;
    try (Link link = borrow()) {
      result = work.apply(link);
    } catch (JedisException e) {
      throw new LockStoreException(String.valueOf(Errors.failed(name, e).getMessage()), first);
    } catch (LockStoreException e) {
      throw new LockStoreException(String.valueOf(e.getMessage()), first);
    }
    if (inconclusive.test(result)) {
      throw Errors.failed(name, first);
    }
    return result;
  }

  /** Lends a connection outside both lanes. */
  Link borrow() {
    try {
      return connections.borrow();
    } catch (JedisException e) {
      throw Errors.unreachable(name, e);
    }
  }

  void forgetIdle() {
    connections.forgetIdle();
  }

  /** Returns whether the store has moved on to another server, or is closed. */
  boolean isClosed() {
    return closed;
  }

  @Override
  public void close() {
    closed = true;
    connections.close();
  }

  @Override
  public String toString() {
    return name;
  }
}
