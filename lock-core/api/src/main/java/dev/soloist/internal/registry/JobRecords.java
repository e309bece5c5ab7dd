package dev.soloist.internal.registry;

import dev.soloist.LockStoreException;
import dev.soloist.RunRecord;
import dev.soloist.internal.support.Log;
import dev.soloist.internal.support.Threads;
import dev.soloist.internal.time.Timeline;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.spi.BatchStep;
import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads and changes jobs' records, at once or in the background. */
public final class JobRecords {
  private static final int MAX_BACKLOG = 1000;
  private static final int MAX_CHANGES_PER_WRITE = 20;
  private static final long FIRST_PAUSE = Duration.ofMillis(250).toNanos();
  private static final long LONGEST_PAUSE = Duration.ofSeconds(10).toNanos();
  private static final Duration GATHERING_TIME = Duration.ofMillis(100);
  private static final Duration CLOSING_TIME = Duration.ofSeconds(5);

  private final Records records;
  private final History history;
  private final JobWrites writes;
  private final Timeline timeline;
  private final Executor writer;

  /** The changes to come, by job. A job is here exactly while a write of it runs or is arranged. */
  private final Map<String, List<Change>> backlog = new HashMap<>();

  /** Those of the jobs that wait for the store to come back, each with the length of its pause. */
  private final Map<String, Long> failing = new HashMap<>();

  /** Those whose turn it is, in order. A writer takes as many as share a round trip. */
  private final Queue<String> ready = new ArrayDeque<>();

  /** Whether a writer is yet to take from them. */
  private boolean arranged;

  /** When a writer last took several, by {@link System#nanoTime}. */
  private volatile long batchedAt = System.nanoTime() - GATHERING_TIME.toNanos();

  public JobRecords(Records records, Timeline timeline) {
    this.records = records;
    this.history = new History(records);
    this.writes = new JobWrites(records, history);
    this.timeline = timeline;
    this.writer = timeline.worker("history", 2);
  }

  public JobRecord read(String job) {
    return JobRecord.read(records.read(JobRecord.PREFIX + job).entry());
  }

  /** Streams the history that ends in this record, the last recorded first. */
  public Stream<HistoryEntry> history(String job, JobRecord record) {
    return history.read(job, record);
  }

  /** Reads the whole history, to say which of a schedule's firings a request may run. */
  public PastFirings past(
      String job,
      JobRecord record,
      Declared declared,
      @Nullable RunRecord claim,
      boolean running,
      Instant now) {
    return new PastFirings(
        declared, history.readWhole(job, record), History.isWhole(record), claim, running, now);
  }

  /** Changes the record on this thread, and returns it as it then is. */
  public JobRecord update(String job, Consumer<JobRecord> edit) {
    Change change = new Change(edit);
    try {
      JobRecord record = writes.write(job, List.of(change));
      change.finish();
      return record;
    } catch (LockStoreException e) {
      if (change.hasActionsInDoubt()) {
        enqueue(job, change);
      }
      throw e;
    }
  }

  /** Changes the record on another thread, after earlier changes, and as soon as the store can. */
  public void submit(String job, Consumer<JobRecord> edit) {
    enqueue(job, new Change(edit));
  }

  private void enqueue(String job, Change change) {
    synchronized (this) {
      List<Change> waiting = backlog.get(job);
      if (waiting != null) {
        if (waiting.size() < MAX_BACKLOG && waiting.add(change) && waiting.size() == MAX_BACKLOG) {
          warn(job, "is too far behind, and will have a hole.");
        }
        return;
      }
      backlog.put(job, new ArrayList<>(List.of(change)));
    }
    arrange(job);
  }

  private void arrange(String job) {
    synchronized (this) {
      ready.add(job);
      if (arranged) {
        return;
      }
      arranged = true;
    }
    inBackground(this::flushReady);
  }

  /** Work that found no thread is handed over again, since its jobs wait for nothing else. */
  private void inBackground(Runnable work) {
    try {
      writer.execute(work);
    } catch (OutOfMemoryError noThread) {
      timeline.at(timeline.now() + FIRST_PAUSE, () -> inBackground(work));
    }
  }

  private void flushReady() {
    int most = records.areBatched(JobRecord.PREFIX) ? BatchStep.MAX_STEPS : 1;
    // A batch shows that jobs come in a burst, which many small writes would slow down.
    Threads.awaitCondition(
        GATHERING_TIME.minusNanos(System.nanoTime() - batchedAt), () -> areReady(most));
    Map<String, List<Change>> taken = new LinkedHashMap<>();
    boolean more;
    synchronized (this) {
      while (taken.size() < most && !ready.isEmpty()) {
        String job = ready.remove();
        taken.put(job, nextChanges(job));
      }
      if (taken.size() > 1) {
        batchedAt = System.nanoTime();
      }
      more = arranged = !ready.isEmpty();
    }
    if (more) {
      inBackground(this::flushReady);
    }
    if (taken.size() < 2) {
      taken.keySet().forEach(job -> flush(job, 0));
      return;
    }
    Set<String> stored = writes.writeAll(taken);
    taken.forEach(
        (job, changes) -> {
          if (stored.contains(job)) {
            finish(job, changes);
          } else {
            inBackground(() -> flush(job, 0));
          }
        });
  }

  private synchronized boolean areReady(int jobs) {
    return ready.size() >= jobs;
  }

  private synchronized List<Change> nextChanges(String job) {
    List<Change> waiting = backlog.getOrDefault(job, List.of());
    return List.copyOf(waiting.subList(0, Math.min(waiting.size(), MAX_CHANGES_PER_WRITE)));
  }

  /**
   * Writes one job's next changes.
   *
   * @param pause how long the job has just waited after a failure, or 0
   */
  private void flush(String job, long pause) {
    List<Change> changes = nextChanges(job);
    try {
      writes.write(job, changes);
    } catch (LockStoreException e) {
      boolean refused = records.seemMissing();
      if (!refused || !records.missing.areSurelyMissing()) {
        // A refusal has one warning for all jobs.
        tryLater(job, pause, refused ? null : e);
        return;
      }
      // The log and the listeners are still told.
      changes.forEach(change -> change.applyTo(JobRecord.read(null)));
    } catch (RuntimeException | Error e) {
      tryLater(job, pause, e);
      return;
    }
    finish(job, changes);
  }

  private void finish(String job, List<Change> changes) {
    changes.forEach(Change::finish);
    synchronized (this) {
      List<Change> waiting = backlog.getOrDefault(job, changes);
      waiting.subList(0, changes.size()).clear();
      if (waiting.isEmpty()) {
        backlog.remove(job);
        return;
      }
    }
    arrange(job);
  }

  private void tryLater(String job, long lastPause, @Nullable Throwable failure) {
    if (lastPause == 0 && failure != null) {
      warn(job, "could not be written, and is tried again. " + failure.getMessage());
    }
    long pause = Math.min(Math.max(FIRST_PAUSE, 2 * lastPause), LONGEST_PAUSE);
    synchronized (this) {
      failing.put(job, pause);
    }
    timeline.at(timeline.now() + pause, () -> tryAgain(job));
  }

  private void tryAgain(String job) {
    Long pause;
    synchronized (this) {
      pause = failing.remove(job);
    }
    if (pause != null) {
      inBackground(() -> flush(job, pause));
    }
  }

  private synchronized List<String> failingJobs() {
    return List.copyOf(failing.keySet());
  }

  private static void warn(String job, String problem) {
    Log.LOG.log(Level.WARNING, "The history of job " + Settings.quote(job) + " " + problem);
  }

  /** Tries the failed writes once more, and waits for the changes that the store can take now. */
  public void close() {
    records.missing.allowLastTry();
    failingJobs().forEach(this::tryAgain);
    Threads.awaitCondition(CLOSING_TIME, this::isIdle);
    records.close();
    synchronized (this) {
      backlog.keySet().stream()
          .findAny()
          .ifPresent(job -> warn(job, "is not up to date; jobs like it: " + backlog.size()));
    }
  }

  private synchronized boolean isIdle() {
    return backlog.size() == failing.size();
  }
}
