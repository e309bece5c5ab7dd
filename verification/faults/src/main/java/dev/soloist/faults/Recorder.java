package dev.soloist.faults;

import static dev.soloist.faults.Terms.MILLI;
import static java.util.Objects.requireNonNull;

import dev.soloist.Lease;
import dev.soloist.LockStoreException;
import dev.soloist.faults.Request.Answer;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Claim;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.Release;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Writes what a replica asks of the store and hears from it, and what its holders then do. */
final class Recorder {
  private static final long SAMPLE = 50 * MILLI;

  private record Grant(String name, long token) {}

  private final Journal journal;
  private final Map<Grant, String> requests = new ConcurrentHashMap<>();

  Recorder(Journal journal) {
    this.journal = journal;
  }

  LockStore around(LockStore store) {
    return Interceptor.around(LockStore.class, store, this::record);
  }

  private @Nullable Object record(String method, Object[] arguments, Interceptor.Call real)
      throws Throwable {
    long began = System.nanoTime();
    try {
      if (method.equals("acquire")) {
        return acquire((AcquireRequest) arguments[0], real);
      }
      Object result = real.with(arguments);
      if (method.equals("release") && arguments[0] instanceof Release release) {
        journal.write(Event.Type.RELEASE, release.holderId(), String.valueOf(release.outcome()));
      } else if (method.equals("records") && result instanceof Optional<?> records) {
        return records.map(each -> Interceptor.around(RecordStore.class, each, this::record));
      }
      return result;
    } catch (LockStoreException e) {
      journal.write(Event.Type.FAILURE, began, method, e);
      throw e;
    }
  }

  private Object acquire(AcquireRequest request, Interceptor.Call real) throws Throwable {
    String id = request.holderId();
    long firing = millis(Optional.ofNullable(request.claim()).map(Claim::firing));
    journal.write(Event.Type.ASK, id, request.name(), request.mode(), firing);
    Object result;
    try {
      result = requireNonNull(real.with(request));
    } catch (LockStoreException e) {
      journal.write(Event.Type.ANSWER, id, e.isInDoubt() ? Answer.IN_DOUBT : Answer.FAILED);
      throw e;
    }
    if (result instanceof AcquireResult.Granted granted) {
      requests.put(new Grant(request.name(), granted.token()), id);
      journal.write(Event.Type.ANSWER, id, Answer.GRANTED, granted.token());
    } else if (result instanceof AcquireResult.Busy) {
      journal.write(Event.Type.ANSWER, id, Answer.BUSY);
    } else if (result instanceof AcquireResult.AlreadyClaimed) {
      journal.write(Event.Type.ANSWER, id, Answer.ALREADY_CLAIMED);
    } else {
      journal.write(Event.Type.ANSWER, id, Answer.DECLINED, result.getClass().getSimpleName());
    }
    return result;
  }

  private static long millis(Optional<Instant> time) {
    return time.map(Instant::toEpochMilli).orElse(0L);
  }

  /** Notes that the holder's own code begins. */
  Hold start(Lease lease) {
    String id = requireNonNull(requests.remove(new Grant(lease.name(), lease.token())));
    journal.write(Event.Type.START, id, lease.token(), millis(lease.firing()), lease.attempt());
    lease.onLost(() -> journal.write(Event.Type.LOST, id));
    return new Hold(id, lease);
  }

  /** One holder at work. */
  final class Hold {
    final String id;
    private final Lease lease;

    private Hold(String id, Lease lease) {
      this.id = id;
      this.lease = lease;
    }

    /**
     * Goes on after a loss unless interrupted, so that signals and the fence are put to the test.
     */
    void work(long length, BooleanSupplier stop) {
      long end = System.nanoTime() + length;
      while (true) {
        long now = sample();
        if (now >= end || stop.getAsBoolean() || Thread.currentThread().isInterrupted()) {
          return;
        }
        LockSupport.parkNanos(Math.min(SAMPLE, end - now));
      }
    }

    long sample() {
      long now = System.nanoTime();
      if (lease.isHeld()) {
        journal.writeAt(now, Event.Type.HELD, id);
      }
      return now;
    }

    void end(boolean throwing) {
      journal.write(Event.Type.END, id, throwing);
    }
  }
}
