package dev.soloist.file;

import dev.soloist.Finding;
import dev.soloist.LockStatus;
import dev.soloist.LockStoreException;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Ledger;
import dev.soloist.spi.LedgerStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What both stores do alike, given a way to run one {@linkplain #update step}. */
abstract class FolderStore extends LedgerStore {
  static final String DEFAULT_NAMESPACE = "default";
  static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(5);
  private static final int PAGE_SIZE = 500;

  /** Per thread, since {@link LedgerStore} does not tell {@link #update} which call it serves. */
  private static final ThreadLocal<Priority> PRIORITY = new ThreadLocal<>();

  /** Work on files. */
  interface FileWork<T> {
    T run() throws IOException;
  }

  /** Work that takes a mutex first. */
  interface MutexWork<T> {
    T run(Priority priority, Deadline deadline) throws IOException;
  }

  /** Work under a mutex made of directories. */
  interface GuardedWork<T> {
    T run(DirectoryMutex mutex) throws IOException;
  }

  final Folder folder;
  final Duration timeout;
  private final String scheme;
  private final ThreadQueues queues = new ThreadQueues();
  private final RecordWatcher watcher;
  private volatile boolean closed;

  FolderStore(String scheme, Folder folder, Duration timeout) {
    this.scheme = scheme;
    this.folder = folder;
    this.timeout = timeout;
    this.watcher = new RecordWatcher(folder);
  }

  @Override
  protected abstract <T> T update(String name, BiFunction<Ledger, Instant, T> step);

  @Override
  protected abstract AcquireResult grant(Ledger ledger, AcquireRequest request, Instant now);

  /** Removes what has died from one name's record, and returns how many holders that was. */
  abstract int sweep(String name);

  /** Checks what is particular to the kind of store. */
  abstract List<Finding> checks() throws IOException;

  /** Ends this store's holders as the end of their process would. */
  abstract void abandonHolders();

  @Override
  public Watch watch(String name, Runnable hint) {
    return watcher.watch(name, hint);
  }

  @Override
  public LockStatus inspect(String name) {
    // Asking about a name must not leave files behind.
    return hasRecord(name) ? super.inspect(name) : new Ledger(name).status();
  }

  @Override
  public Page list(@Nullable String cursor) {
    List<Path> records = onFiles(() -> folder.records(cursor, PAGE_SIZE));
    List<LockStatus> entries =
        records.stream().flatMap(record -> nameIn(record).stream()).map(this::inspect).toList();
    return new Page(entries, Folder.cursorAfter(records, PAGE_SIZE));
  }

  @Override
  public int sweep() {
    int removed = 0;
    LockStoreException failure = null;
    String next = null;
    do {
      String cursor = next;
      List<Path> records = onFiles(() -> folder.records(cursor, PAGE_SIZE));
      for (Path record : records) {
        try {
          removed += nameIn(record).map(this::sweep).orElse(0);
        } catch (LockStoreException e) {
          // One damaged record must not keep the others from being swept.
          failure = e;
        }
      }
      next = Folder.cursorAfter(records, PAGE_SIZE);
    } while (next != null);
    if (failure != null) {
      throw failure;
    }
    return removed;
  }

  @Override
  public Optional<Instant> ping() {
    return onFiles(
        () -> {
          folder.create();
          return Optional.of(folder.now());
        });
  }

  @Override
  public Optional<RecordStore> records() {
    return Optional.of(new FolderRecords(this, folder.path()));
  }

  @Override
  public List<Finding> diagnose() {
    try {
      return onFiles(
          () -> {
            folder.create();
            List<Finding> findings = new ArrayList<>(FolderChecks.of(folder));
            findings.addAll(checks());
            return findings;
          });
    } catch (LockStoreException e) {
      return List.of(new Finding("folder", Finding.Severity.ERROR, String.valueOf(e.getMessage())));
    }
  }

  @Override
  public void close() {
    closed = true;
    watcher.close();
    abandonHolders();
  }

  @Override
  public String toString() {
    return scheme + ":" + Messages.path(folder.path());
  }

  /** Returns the next token. The clock keeps tokens rising even if the records are lost. */
  static long tokenAfter(long last, Instant now) {
    return Math.max(
        last + 1,
        TimeUnit.SECONDS.toMicros(now.getEpochSecond())
            + TimeUnit.NANOSECONDS.toMicros(now.getNano()));
  }

  final boolean hasRecord(String name) {
    // Unlike exists, notExists is false for a file that may not be looked at.
    return onFiles(() -> !Files.notExists(folder.recordOf(name)));
  }

  /** Runs work that changes no record. */
  final <T> T onFiles(FileWork<T> work) {
    checkOpen();
    return unchecked(work);
  }

  /** Runs work after this store's other threads that need the same mutex with its priority. */
  final <T> T queued(Folder where, Path mutex, MutexWork<T> work) {
    Priority current = Objects.requireNonNullElse(PRIORITY.get(), Priority.NORMAL);
    Deadline deadline = new Deadline(timeout);
    return queues.run(
        mutex,
        current,
        deadline,
        () ->
            unchecked(
                () -> {
                  where.create();
                  return work.run(current, deadline);
                }));
  }

  /** Runs work under the directory mutex that the name has in a folder. */
  final <T> T underDirectoryMutex(Folder where, String name, GuardedWork<T> work) {
    Path path = where.internals().resolve("turn-" + FileNames.stripe(name));
    return queued(
        where,
        path,
        (priority, deadline) -> {
          try (DirectoryMutex mutex =
              DirectoryMutex.take(path, priority, timeout.dividedBy(2), deadline)) {
            return work.run(mutex);
          }
        });
  }

  /** Explains why a change under a directory mutex failed. */
  final LockStoreException changeFailure(String name, DirectoryMutex mutex, IOException cause) {
    return mutex.wasTakenAway()
        ? new LockStoreException(
            "A step on "
                + Settings.quote(name)
                + " in "
                + this
                + " stalled for so long that another process broke it off. Look for a long pause or a slow disk.",
            Messages.cause(cause))
        : folder.failure(cause, true);
  }

  /** Lets the steps of a release or renewal go before those of other calls. */
  static <T> T withHighPriority(Supplier<T> call) {
    PRIORITY.set(Priority.HIGH);
    try {
      return call.get();
    } finally {
      PRIORITY.remove();
    }
  }

  final void checkOpen() {
    if (closed) {
      throw LockStoreException.refused("The store " + this + " is closed. Open a new one.", null);
    }
  }

  private <T> T unchecked(FileWork<T> work) {
    try {
      return work.run();
    } catch (IOException e) {
      throw folder.failure(e, false);
    }
  }

  private Optional<String> nameIn(Path record) {
    return onFiles(() -> folder.read(record)).map(Ledger::name);
  }
}
