package dev.soloist.etcd;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.soloist.LockStoreException;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.kv.GetResponse;
import io.etcd.jetcd.kv.TxnResponse;
import io.etcd.jetcd.options.GetOption;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The requests of one store operation, under one time limit. Waits ignore an interrupt and keep its
 * flag, so that an interrupt never leaves a transaction in doubt.
 */
final class Call {
  /** How long a repeatable request may go unanswered before a copy is sent another way. */
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  private final Connection connection;
  private final Deadline deadline;

  /** Whether a transaction may have changed keys, which puts every later failure in doubt. */
  private boolean wrote;

  Call(Connection connection, Duration timeout) {
    this.connection = connection;
    this.deadline = new Deadline(timeout);
  }

  /** Returns the {@link System#nanoTime} at which the operation began. */
  long start() {
    return deadline.start();
  }

  /** Reads keys. Like all of the store's reads, it is linearizable. */
  GetResponse get(ByteSequence key, GetOption option) {
    return ask(client -> client.getKVClient().get(key, option));
  }

  /** Sends a transaction, and never again if it may have arrived. */
  TxnResponse commit(Transaction transaction) {
    TxnResponse reply = exchange(transaction::send, false);
    Deadline.warmedUp();
    wrote |= reply.isSucceeded();
    return reply;
  }

  /** Sends a request that does no harm if it arrives twice. */
  <T> T ask(Function<Client, CompletableFuture<T>> request) {
    return exchange(request, true);
  }

  /** Takes the lock within the time limit. The caller unlocks it. */
  void lock(ReentrantLock lock) {
    while (!Uninterruptibles.tryLockUninterruptibly(lock, left(), NANOSECONDS)) {
      if (left() <= 0) {
        throw timedOut(null);
      }
    }
  }

  private <T> T exchange(Function<Client, CompletableFuture<T>> request, boolean repeatable) {
    boolean reconnected = false;
    Failure last = null;
    while (left() > 0) {
      try {
        return await(request, repeatable);
      } catch (TimeoutException e) {
        wrote |= !repeatable;
        break;
      } catch (ExecutionException e) {
        Failure failure = new Failure(requireNonNullElse(e.getCause(), e));
        if (failure.isDeadline() && left() <= 0) {
          // gRPC's timer for the same limit went off before this thread woke.
          wrote |= !repeatable;
          break;
        }
        last = failure;
        boolean harmless = repeatable || last.isRefusal();
        // A broken link gets one more try, on a new client: etcd may be back, or another member up.
        if (!harmless || !(last.isPassing() || (last.isTransport() && !reconnected))) {
          wrote |= !harmless;
          throw failed(last.describe(connection.address()), last.error());
        }
        reconnected |= last.isTransport();
        Uninterruptibles.sleepUninterruptibly(
            Math.min(left(), Connection.RECONNECT_PAUSE.toNanos()), NANOSECONDS);
      }
    }
    throw timedOut(last);
  }

  @SuppressWarnings("unchecked") // anyOf gives the result of one of its two arguments
  private <T> T await(Function<Client, CompletableFuture<T>> request, boolean repeatable)
      throws ExecutionException, TimeoutException {
    long sent = System.nanoTime();
    CompletableFuture<T> reply = send(request);
    while (true) {
      try {
        return requireNonNull(
            Uninterruptibles.getUninterruptibly(
                reply, Math.min(left(), PATIENCE.toNanos()), NANOSECONDS));
      } catch (TimeoutException e) {
        connection.silentSince(sent);
        if (left() <= 0) {
          throw e;
        }
        if (repeatable) {
          reply = (CompletableFuture<T>) CompletableFuture.anyOf(reply, send(request));
        }
      }
    }
  }

  private <T> CompletableFuture<T> send(Function<Client, CompletableFuture<T>> request) {
    try {
      return connection.send(request);
    } catch (LockStoreException closed) {
      throw failed(String.valueOf(closed.getMessage()), null);
    }
  }

  private long left() {
    return deadline.left();
  }

  private LockStoreException timedOut(@Nullable Failure last) {
    return last != null
        ? failed(last.describe(connection.address()), last.error())
        : failed(
            "No answer from "
                + connection.address()
                + " within the timeout of "
                + deadline.timeout().toMillis()
                + " ms. Check that etcd can be reached, and that most of its members are running.",
            null);
  }

  private LockStoreException failed(String message, @Nullable Throwable cause) {
    return wrote
        ? new LockStoreException(message, cause)
        : LockStoreException.refused(message, cause);
  }
}
