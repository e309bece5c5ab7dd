package dev.soloist.internal.registry;

import static java.util.Objects.requireNonNull;

import dev.soloist.LockStoreException;
import dev.soloist.RunRecord;
import dev.soloist.internal.support.Log;
import dev.soloist.internal.support.Threads;
import dev.soloist.internal.time.Timeline;
import dev.soloist.jobs.HistoryEntry;
import dev.soloist.spi.Settings;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads and changes jobs' records, at once or in the background. */
public final class JobRecords {
  private static final int MAX_BACKLOG = 1000;
  private static final int MAX_BATCH = 20;
  private static final long FIRST_PAUSE = Duration.ofMillis(250).toNanos();
  private static final long LONGEST_PAUSE = Duration.ofSeconds(10).toNanos();
  private static final Duration CLOSING_TIME = Duration.ofSeconds(5);
  private static final String NOTHING = Document.empty().toString();

  private final Records records;
  private final History history;
  private final Timeline timeline;
  private final Executor writer;

  /** The changes to come, by job. A job is here exactly while a write of it runs or is arranged. */
  private final Map<String, List<Change>> backlog = new HashMap<>();

  /** How many of those jobs wait for the store to come back. */
  private int failing;

  private static final class Change {
    final Consumer<JobRecord> edit;

    /** What the latest try asked to have done afterwards. */
    List<Runnable> actions = List.of();

    /** The same of a try whose reply was lost, after which the edit may find nothing to do. */
    List<Runnable> actionsInDoubt = List.of();

    Change(Consumer<JobRecord> edit) {
      this.edit = edit;
    }

    void applyTo(JobRecord record) {
      try {
        edit.accept(record);
      } catch (LockStoreException e) {
        throw e;
      } catch (RuntimeException | Error e) {
        // The user's schedule may throw, which must not hold up the other changes.
        Log.LOG.log(Level.ERROR, "A change to a job's record failed", e);
      }
      actions = record.takeActions();
    }

    void finish() {
      (actions.isEmpty() ? actionsInDoubt : actions)
          .forEach(action -> Log.shielded("An action after a write", action));
    }
  }

  public JobRecords(Records records, Timeline timeline) {
    this.records = records;
    this.history = new History(records);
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
      JobRecord record = write(job, List.of(change));
      change.finish();
      return record;
    } catch (LockStoreException e) {
      if (!change.actionsInDoubt.isEmpty()) {
        enqueue(job, change);
      }
      throw e;
    }
  }

  private JobRecord write(String job, List<Change> changes) {
    AtomicReference<JobRecord> written = new AtomicReference<>();
    try {
      records.replace(
          JobRecord.PREFIX + job,
          read -> {
            changes.forEach(change -> change.actions = List.of());
            JobRecord record = JobRecord.read(read.entry());
            history.moveFullPages(job, record);
            changes.forEach(change -> change.applyTo(record));
            written.set(record);
            String text = record.document.toString();
            return read.entry() == null && text.equals(NOTHING) ? null : text;
          });
    } catch (LockStoreException e) {
      for (Change change : changes) {
        if (e.isInDoubt() && !change.actions.isEmpty()) {
          change.actionsInDoubt = change.actions;
        }
      }
      throw e;
    }
    return requireNonNull(written.get());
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
    writer.execute(() -> flush(job, 0));
  }

  /**
   * Writes one batch.
   *
   * @param pause how long the job has just waited after a failure, or 0
   */
  private void flush(String job, long pause) {
    List<Change> batch;
    synchronized (this) {
      List<Change> waiting = backlog.getOrDefault(job, List.of());
      batch = List.copyOf(waiting.subList(0, Math.min(waiting.size(), MAX_BATCH)));
      failing -= pause > 0 ? 1 : 0;
    }
    try {
      write(job, batch);
    } catch (LockStoreException e) {
      if (!records.areMissing(e)) {
        tryLater(job, pause, e);
        return;
      }
      // The log and the listeners are still told.
      batch.forEach(change -> change.applyTo(JobRecord.read(null)));
    }
    batch.forEach(Change::finish);
    synchronized (this) {
      List<Change> waiting = backlog.getOrDefault(job, batch);
      waiting.subList(0, batch.size()).clear();
      if (waiting.isEmpty()) {
        backlog.remove(job);
        return;
      }
    }
    writer.execute(() -> flush(job, 0));
  }

  private void tryLater(String job, long lastPause, LockStoreException failure) {
    if (lastPause == 0) {
      warn(job, "could not be written, and is tried again. " + failure.getMessage());
    }
    synchronized (this) {
      failing++;
    }
    long pause = Math.min(Math.max(FIRST_PAUSE, 2 * lastPause), LONGEST_PAUSE);
    timeline.at(timeline.now() + pause, () -> writer.execute(() -> flush(job, pause)));
  }

  private static void warn(String job, String problem) {
    Log.LOG.log(Level.WARNING, "The history of job " + Settings.quote(job) + " " + problem);
  }

  /** Waits for the changes that the store can take now. */
  public void close() {
    Threads.awaitCondition(CLOSING_TIME, this::isIdle);
    synchronized (this) {
      backlog.keySet().stream()
          .findAny()
          .ifPresent(job -> warn(job, "is not up to date; jobs like it: " + backlog.size()));
    }
  }

  private synchronized boolean isIdle() {
    return backlog.size() == failing;
  }
}
