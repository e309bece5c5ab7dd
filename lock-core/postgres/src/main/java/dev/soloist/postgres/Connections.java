package dev.soloist.postgres;

import dev.soloist.LockStoreException;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Lends links to steps. One link, the reserve, is kept, so that locks are taken, renewed and
 * released while the application has drained its pool. While the reserve is busy, extra ones are
 * borrowed for a moment, and a waiting step takes whichever comes first.
 *
 * <p>Borrowing happens on threads of its own. So a step waits no longer than its time limit, and a
 * data source that hands out the calling thread's transaction finds none.
 */
final class Connections implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(Connections.class.getPackageName());

  /** After this, an extra link goes back even if steps wait, so the application gets its turn. */
  private static final long EXTRA_TENURE = TimeUnit.MILLISECONDS.toNanos(100);

  /** What a step waits for. */
  enum Need {
    ANY,
    /** Any link, ahead of other steps. */
    URGENT,
    RESERVE
  }

  interface Work<T> {
    T on(Link link) throws SQLException;
  }

  private record Waiter(Need need, CompletableFuture<Link> link) {}

  private final Config config;
  private final DataSource reserveSource;
  private final DataSource extraSource;
  private final int maxExtras;
  private final ExecutorService borrowers =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          1,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          Threads.named("connect"));

  // Guarded by this.
  private final Deque<Waiter> waiters = new ArrayDeque<>();
  private @Nullable Link reserve;
  private boolean reserveIdle;
  private int extras;
  private boolean borrowingReserve;
  private boolean borrowingExtras;
  private boolean closed;

  Connections(Config config, DataSource reserveSource, DataSource extraSource, int max) {
    this.config = config;
    this.reserveSource = reserveSource;
    this.extraSource = extraSource;
    this.maxExtras = max - 1;
  }

  /** Runs work that is safe to repeat, and repeats it once if its link turns out to be dead. */
  <T> T run(Need need, Work<T> work) {
    long start = System.nanoTime();
    LockStoreException first;
    try {
      return runOnce(need, work, start);
    } catch (SQLException e) {
      first = Errors.ofStep(config, e);
      if (!Errors.isDisconnect(e) || Errors.isTimeout(e)) {
        throw first;
      }
    }
    try {
      return runOnce(need, work, start);
    } catch (SQLException | LockStoreException e) {
      // Even if the second try was refused, the first remains in doubt.
      first.addSuppressed(e);
      throw first;
    }
  }

  private <T> T runOnce(Need need, Work<T> work, long start) throws SQLException {
    Link link = take(need, start);
    try {
      return work.on(link);
    } catch (SQLException e) {
      if (Errors.isDisconnect(e)) {
        // The driver leaves a connection open that failed while it waited for notifications.
        link.abort();
      }
      throw e;
    } catch (RuntimeException | Error e) {
      if (Errors.mayLeaveReplyUnread(e)) {
        link.abort();
      }
      throw e;
    } finally {
      give(link);
    }
  }

  synchronized boolean isWanted() {
    return !waiters.isEmpty();
  }

  private Link take(Need need, long start) {
    Waiter waiter;
    synchronized (this) {
      if (closed) {
        throw Errors.closed(config);
      }
      if (reserve != null && reserveIdle) {
        reserveIdle = false;
        return reserve;
      }
      waiter = new Waiter(need, new CompletableFuture<>());
      if (need == Need.URGENT) {
        waiters.addFirst(waiter);
      } else {
        waiters.addLast(waiter);
      }
      borrowIfNeeded();
    }
    try {
      return await(waiter, config.timeout().toNanos() - (System.nanoTime() - start));
    } catch (ExecutionException e) {
      throw Errors.ofConnect(config, Objects.requireNonNullElse(e.getCause(), e));
    }
  }

  private Link await(Waiter waiter, long nanos) throws ExecutionException {
    try {
      return Threads.await(waiter.link(), nanos);
    } catch (TimeoutException e) {
      synchronized (this) {
        if (waiters.remove(waiter)) {
          throw Errors.noConnection(config);
        }
      }
      // It was served just now.
      return await(waiter, 0);
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private void give(Link link) {
    synchronized (this) {
      boolean isReserve = link == reserve;
      if (!closed && !link.isBroken()) {
        if ((isReserve || link.ageNanos() < EXTRA_TENURE) && handOver(link, isReserve)) {
          return;
        }
        if (isReserve) {
          reserveIdle = true;
          return;
        }
      }
    }
    link.close();
    synchronized (this) {
      if (link == reserve) {
        reserve = null;
      } else {
        extras--;
      }
      borrowIfNeeded();
    }
  }

  private boolean handOver(Link link, boolean isReserve) {
    for (Iterator<Waiter> line = waiters.iterator(); line.hasNext(); ) {
      Waiter waiter = line.next();
      if (isReserve || waiter.need() != Need.RESERVE) {
        line.remove();
        return waiter.link().complete(link);
      }
    }
    return false;
  }

  private void borrowIfNeeded() {
    if (reserve == null && !borrowingReserve && !waiters.isEmpty()) {
      borrowingReserve = true;
      borrowers.execute(this::borrowReserve);
    } else if (!borrowingExtras && needsExtra()) {
      borrowingExtras = true;
      borrowers.execute(this::borrowExtras);
    }
  }

  private boolean needsExtra() {
    return reserve != null
        && extras < maxExtras
        && waiters.stream().anyMatch(w -> w.need() != Need.RESERVE);
  }

  private void borrowReserve() {
    Link link;
    try {
      link = Link.open(reserveSource, config.timeoutMillis(), null);
    } catch (SQLException | RuntimeException e) {
      synchronized (this) {
        borrowingReserve = false;
        failWaiters(e);
      }
      return;
    }
    synchronized (this) {
      borrowingReserve = false;
      reserve = link;
    }
    give(link);
    synchronized (this) {
      borrowIfNeeded();
    }
  }

  private void borrowExtras() {
    while (true) {
      Link like;
      synchronized (this) {
        like = reserve;
        borrowingExtras = needsExtra();
        if (!borrowingExtras) {
          return;
        }
        extras++;
      }
      try {
        give(Link.open(extraSource, config.timeoutMillis(), like));
      } catch (SQLException | RuntimeException e) {
        LOG.log(Level.DEBUG, "No further connection is to be had; steps share the reserved one", e);
        synchronized (this) {
          extras--;
          borrowingExtras = false;
        }
        return;
      }
    }
  }

  private void failWaiters(Exception cause) {
    waiters.forEach(waiter -> waiter.link().completeExceptionally(cause));
    waiters.clear();
  }

  /** Gives back the idle link now, and each of the others when its step ends. */
  @Override
  public void close() {
    Link idle;
    synchronized (this) {
      closed = true;
      failWaiters(Errors.closed(config));
      idle = reserveIdle ? reserve : null;
      reserveIdle = false;
    }
    borrowers.shutdownNow();
    if (idle != null) {
      give(idle);
    }
  }
}
