package dev.soloist;

import dev.soloist.spi.LockStore;
import dev.soloist.spi.Release;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Sends releases, and repeats those that fail, one at a time so as not to flood a sick store. */
final class Releaser {
  private static final long FIRST_PAUSE = Duration.ofMillis(50).toNanos();
  private static final long LONGEST_PAUSE = Duration.ofSeconds(1).toNanos();

  /** A refusal that takes this long is a timeout, such as that of a connect. */
  private static final long SLOW_REFUSAL = Duration.ofMillis(500).toNanos();

  /**
   * How long after its holder has expired a job's outcome, or its claim, is still worth sending.
   */
  private static final long JOB_PATIENCE = Duration.ofMinutes(10).toNanos();

  /**
   * A release to send.
   *
   * @param outcome of a job; null gives its claim back
   * @param keepUntil the end of the minimum hold
   * @param expiresAt when a store that expires holders frees the lock without it
   */
  record Task(
      Subject subject,
      String holderId,
      @Nullable Outcome outcome,
      long keepUntil,
      long expiresAt) {}

  private final LockStore store;
  private final Timeline timeline;
  private final Executor worker;
  private final Queue<Task> failed = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean retrying = new AtomicBoolean();
  private volatile boolean closing;
  private volatile boolean gaveUp;

  Releaser(LockStore store, Timeline timeline) {
    this.store = store;
    this.timeline = timeline;
    this.worker = timeline.worker("releaser", 1);
  }

  void inBackground(Runnable release) {
    worker.execute(release);
  }

  /**
   * Releases on the caller's thread, and returns whether the store still had the holder. After a
   * failure, which is thrown, the release is repeated in the background.
   */
  boolean release(Task task) {
    try {
      return send(task);
    } catch (LockStoreException e) {
      retryLater(task);
      throw e;
    }
  }

  void releaseQuietly(Task task) {
    try {
      release(task);
    } catch (LockStoreException e) {
      Events.LOG.log(
          Level.WARNING, task.subject() + " could not withdraw its request yet: " + e.getMessage());
    }
  }

  void retryLater(Task task) {
    failed.add(task);
    if (!retrying.getAndSet(true)) {
      retryAfter(FIRST_PAUSE);
    }
  }

  private void retryAfter(long pause) {
    if (!closing) {
      timeline.at(timeline.now() + pause, () -> worker.execute(() -> retry(pause)));
    }
  }

  private void retry(long pause) {
    if (!sendFailed()) {
      retryAfter(Math.min(2 * pause, LONGEST_PAUSE));
      return;
    }
    retrying.set(false);
    if (!failed.isEmpty() && !retrying.getAndSet(true)) {
      retryAfter(FIRST_PAUSE);
    }
  }

  /** Stops at the first failure, and sends that task to the back so that it blocks no other. */
  private boolean sendFailed() {
    failed.removeIf(this::isPointless);
    for (Task task = failed.poll(); task != null; task = failed.poll()) {
      try {
        send(task);
      } catch (LockStoreException e) {
        failed.add(task);
        return false;
      }
    }
    return true;
  }

  private boolean isPointless(Task task) {
    long patience = task.subject().firing() == null ? 0 : JOB_PATIENCE;
    return store.expiresHolders() && timeline.now() > task.expiresAt() + patience;
  }

  private boolean send(Task task) {
    if (gaveUp) {
      throw LockStoreException.refused(
          "The store " + store + " failed while the locker was closing", null);
    }
    String schedule = task.subject().schedule();
    Release release =
        new Release(
            task.subject().name(),
            task.holderId(),
            StoreCalls.millis(task.keepUntil() - timeline.now()),
            schedule,
            schedule == null ? null : task.outcome());
    long sentAt = timeline.now();
    try {
      return StoreCalls.call(store, () -> store.release(release));
    } catch (LockStoreException e) {
      if (closing && (e.isInDoubt() || timeline.now() - sentAt >= SLOW_REFUSAL)) {
        gaveUp = true;
      }
      throw e;
    }
  }

  /** Tries the failed releases once more. From here on, one that hangs makes the rest fail fast. */
  void close() {
    closing = true;
    sendFailed();
  }
}
