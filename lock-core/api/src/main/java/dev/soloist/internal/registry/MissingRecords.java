package dev.soloist.internal.registry;

import dev.soloist.LockStoreException;
import dev.soloist.internal.support.Log;
import dev.soloist.internal.support.StoreCalls;
import dev.soloist.internal.time.Timeline;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Tells a store that has no records, or may not use them, from an outage, for as long as none has
 * been written. Such a store refuses records but answers pings. A link that loses messages can do
 * that by chance, so the records are only surely missing once it has happened six times in a row.
 */
final class MissingRecords {
  private static final long FIRST_PAUSE = Duration.ofSeconds(1).toNanos();
  private static final long LONGEST_PAUSE = Duration.ofSeconds(30).toNanos();

  private final LockStore store;
  private final Timeline timeline;
  private final AtomicBoolean warned = new AtomicBoolean();

  private volatile @Nullable Refusal refusal;
  private volatile boolean sure;

  /** A refusal that starts no pause until a caller goes on without records. */
  private final AtomicReference<@Nullable LockStoreException> newest = new AtomicReference<>();

  /** Stands in for calls during a pause, so that the server's log is not filled with repeats. */
  private record Refusal(LockStoreException failure, long pause, long until) {}

  MissingRecords(LockStore store, Timeline timeline) {
    this.store = store;
    this.timeline = timeline;
  }

  /** Makes a call, and learns from its failure. */
  <T> T call(Function<RecordStore, T> step) {
    Refusal known = refusal;
    if (known != null && timeline.now() < known.until()) {
      throw known.failure();
    }
    Supplier<T> call = () -> step.apply(store.records().orElseThrow(this::none));
    try {
      return StoreCalls.call(store, call);
    } catch (LockStoreException e) {
      throwUnlessRefused(e);
    }
    // The store may only just have come up, which must not pass for a missing privilege.
    try {
      return StoreCalls.call(store, call);
    } catch (LockStoreException e) {
      throwUnlessRefused(e);
      newest.set(e);
      throw e;
    }
  }

  private LockStoreException none() {
    return LockStoreException.refused(
        "The store " + store + " offers no records. Use one that implements LockStore.records().",
        null);
  }

  private void throwUnlessRefused(LockStoreException failure) {
    if (failure.isInDoubt() || (store.records().isPresent() && !answers())) {
      newest.set(null);
      refusal = null;
      throw failure;
    }
  }

  boolean answers() {
    try {
      StoreCalls.call(store, store::ping);
      return true;
    } catch (LockStoreException e) {
      return false;
    }
  }

  /** Refusals that several threads meet at once count as one. */
  private void pauseAfter(LockStoreException failure) {
    long now = timeline.now();
    Refusal last = refusal;
    if (last == null || now >= last.until()) {
      long pause = last == null ? FIRST_PAUSE : Math.min(2 * last.pause(), LONGEST_PAUSE);
      if (pause == LONGEST_PAUSE || store.records().isEmpty()) {
        sure = true;
      }
      refusal = new Refusal(failure, pause, now + pause);
    }
  }

  /** Returns whether the call that has just failed was refused, and warns once if so. */
  synchronized boolean seemMissing() {
    LockStoreException failure = newest.getAndSet(null);
    if (failure != null) {
      pauseAfter(failure);
    }
    Refusal known = refusal;
    if (known != null && !warned.getAndSet(true)) {
      Log.LOG.log(
          Level.WARNING,
          "Jobs run without history, registry, catch-up and retries. "
              + known.failure().getMessage());
    }
    return known != null;
  }

  /** Returns whether a refused change may be given up. */
  boolean areSurelyMissing() {
    return sure;
  }

  /** Lets the next call reach the store, and takes its refusal as final. */
  void allowLastTry() {
    sure = true;
    refusal = null;
  }

  void noteWritten() {
    if (warned.getAndSet(false)) {
      Log.LOG.log(
          Level.INFO, "The store takes records now. History, catch-up and retries are back.");
    }
  }
}
