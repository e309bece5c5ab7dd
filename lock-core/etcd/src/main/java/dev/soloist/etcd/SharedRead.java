package dev.soloist.etcd;

import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Reads one name's keys for many threads. A release wakes all of the name's waiters at once, and
 * one read answers every call that began before it was sent.
 */
final class SharedRead {
  private final Keys.OfName keys;

  /** Fair, so that a call waits for two reads at most. */
  private final ReentrantLock reading = new ReentrantLock(true);

  private @Nullable Snapshot last;
  private long lastSent;

  SharedRead(Keys.OfName keys) {
    this.keys = keys;
  }

  /** Returns the keys as they were at some moment of the call, which must not have written yet. */
  Snapshot read(Call call) {
    call.lock(reading);
    try {
      if (last == null || lastSent - call.start() <= 0) {
        long sent = System.nanoTime();
        last = Snapshot.read(call, keys);
        lastSent = sent;
      }
      return last;
    } finally {
      reading.unlock();
    }
  }
}
