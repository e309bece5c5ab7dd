package dev.soloist.file;

import static java.util.Objects.requireNonNull;

import dev.soloist.Finding;
import dev.soloist.LockStoreException;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Ledger;
import dev.soloist.spi.LedgerText;
import dev.soloist.spi.Release;
import dev.soloist.spi.RenewResult;
import dev.soloist.spi.Renewal;
import dev.soloist.spi.Settings;
import dev.soloist.spi.StoreUrl;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Kernel file locks, for processes on one host: the URL {@code file:/dir}.
 *
 * <p>A lock lives as long as its process: it is free the moment the holder dies, and is never taken
 * from a holder that is merely frozen. For the same reason it cannot be released by force. Tokens
 * and claims are on disk before a grant returns.
 *
 * <p>Other code in a holder's JVM must not open the {@code .lock} files, since closing one drops
 * its lock, and nothing may delete them while the folder is in use.
 */
public final class FileLockStore extends FolderStore {
  static final String SUFFIX = ".record";

  private static final Pattern NOTE = Pattern.compile("slot (\\d{1,9})");

  private record Hold(String name, KernelLock lock, Flocks.@Nullable Held flock) {
    boolean isIntact() throws IOException {
      return lock.isIntact() && (flock == null || flock.isIntact());
    }

    /** The flock comes last, so that its descriptor can be closed. */
    void close() throws IOException {
      try {
        lock.close();
      } finally {
        if (flock != null) {
          flock.close();
        }
      }
    }
  }

  private final Map<String, Hold> holds = new ConcurrentHashMap<>();
  private final @Nullable Flocks flocks;

  private FileLockStore(Builder builder) {
    super("file", new Folder(builder.folder, builder.namespace, SUFFIX), builder.timeout);
    flocks = builder.flock ? new Flocks(folder, guardFile()) : null;
  }

  /** Returns a store with default settings. The folder is made on first use. */
  public static FileLockStore of(Path folder) {
    return builder(folder).build();
  }

  /** Starts to set up a store in the folder. */
  public static Builder builder(Path folder) {
    return new Builder(folder);
  }

  @Override
  protected <T> T update(String name, BiFunction<Ledger, Instant, T> step) {
    return exclusively(
        name,
        () -> {
          Ledger ledger = folder.load(name);
          Instant now = folder.now();
          ledger.expire(now, seat -> isDead(name, seat));
          List<String> before = unreleased(ledger).map(seat -> seat.holder().id()).toList();
          T result = step.apply(ledger, now);
          if (ledger.changed()) {
            saveOrUndo(ledger, before);
          }
          return result;
        });
  }

  @Override
  protected AcquireResult grant(Ledger ledger, AcquireRequest request, Instant now) {
    if (unreleased(ledger).anyMatch(seat -> seat.holder().id().equals(request.holderId()))) {
      return ledger.grant(request, now, ledger.lastToken(), false, "");
    }
    String name = request.name();
    Set<String> taken = unreleased(ledger).map(Ledger.Seat::process).collect(Collectors.toSet());
    int slot = 0;
    while (taken.contains(note(slot))) {
      slot++;
    }
    Path file = lockFile(name, slot);
    boolean unrecorded = ledger.lastToken() == 0 && onFiles(() -> hasUnrecordedHolder(name));
    Hold hold =
        unrecorded ? null : onFiles(() -> Optional.ofNullable(tryHold(request, file))).orElse(null);
    if (hold == null) {
      return new AcquireResult.Busy(null, null, false);
    }
    drop(request.holderId());
    holds.put(request.holderId(), hold);
    return ledger.grant(request, now, tokenAfter(ledger.lastToken(), now), false, note(slot));
  }

  private @Nullable Hold tryHold(AcquireRequest request, Path file) throws IOException {
    KernelLock lock = tryLock(file);
    if (lock == null || flocks == null) {
      return lock == null ? null : new Hold(request.name(), lock, null);
    }
    Flocks.Held flock = null;
    try {
      flock = flocks.tryLock(request.name(), request.mode());
      return flock == null ? null : new Hold(request.name(), lock, flock);
    } finally {
      if (flock == null) {
        lock.close();
        flocks.closeIdle(request.name());
      }
    }
  }

  @Override
  public RenewResult renew(List<Renewal> batch) {
    Map<String, Duration> validFor = new HashMap<>();
    Set<String> gone = new HashSet<>();
    List<Renewal> recorded = new ArrayList<>();
    // A kernel lock needs no renewal, so only a minimum hold has to wait for the name's mutex.
    for (Renewal renewal : batch) {
      Hold hold = holds.get(renewal.holderId());
      if (hold != null && !onFiles(hold::isIntact)) {
        gone.add(renewal.holderId());
      } else if (hold != null && hold.name().equals(renewal.name()) && renewal.minHold().isZero()) {
        validFor.put(renewal.holderId(), Settings.FOREVER);
      } else {
        recorded.add(renewal);
      }
    }
    try {
      RenewResult rest = withHighPriority(() -> super.renew(recorded));
      validFor.putAll(rest.validFor());
      gone.addAll(rest.gone());
    } catch (LockStoreException e) {
      if (validFor.isEmpty() && gone.isEmpty()) {
        throw e;
      }
    }
    return new RenewResult(validFor, gone);
  }

  @Override
  public boolean release(Release release) {
    return withHighPriority(() -> releaseAndUnlock(release));
  }

  private boolean releaseAndUnlock(Release release) {
    String name = release.name();
    String id = release.holderId();
    if (!holds.containsKey(id) && !hasRecord(name)) {
      return false;
    }
    return exclusively(
        name,
        () -> {
          Ledger ledger = folder.load(name);
          Instant now = folder.now();
          ledger.expire(now, seat -> isDead(name, seat));
          boolean held = ledger.release(release, now);
          if (ledger.changed()) {
            save(ledger);
          }
          // After the save, or a finished run would look crashed; within the mutex, or the next
          // caller would find a free name whose file is still locked.
          Hold hold = holds.get(id);
          if (hold != null && hold.name().equals(name)) {
            drop(id);
          }
          return held;
        });
  }

  /** Returns false: a holder stays until it is released, or its store or process ends. */
  @Override
  public boolean expiresHolders() {
    return false;
  }

  /**
   * Ends a minimum hold that has outlived its holder.
   *
   * @throws LockStoreException if the name has a live holder, whose lock only its process can end
   */
  @Override
  public int evict(String name) {
    return update(
        name,
        (ledger, now) -> {
          String owners =
              unreleased(ledger)
                  .map(seat -> seat.holder().owner().toString())
                  .distinct()
                  .collect(Collectors.joining(", "));
          if (!owners.isEmpty()) {
            throw LockStoreException.refused(
                "Cannot release "
                    + Settings.quote(name)
                    + " by force: the kernel keeps a file lock for as long as its process lives. End "
                    + Settings.printable(owners)
                    + " to free it.",
                null);
          }
          return ledger.evict(now);
        });
  }

  @Override
  int sweep(String name) {
    return exclusively(
        name,
        () -> {
          Ledger ledger = folder.load(name);
          Instant now = folder.now();
          int removed = ledger.expire(now, seat -> isDead(name, seat));
          ledger.job().retire(now);
          if (removed > 0 || ledger.changed()) {
            save(ledger);
          }
          return removed;
        });
  }

  @Override
  List<Finding> checks() throws IOException {
    if (flocks != null) {
      flocks.checkFileSystem();
    }
    // Throws where the file system has no locks.
    KernelLock probe = tryLock(folder.internals().resolve("check"));
    if (probe != null) {
      probe.close();
    }
    return List.of(
        folder.isLocal()
            ? new Finding(
                "kernel locks", Finding.Severity.OK, "The file system is local, and has locks")
            : new Finding(
                "kernel locks",
                Finding.Severity.WARNING,
                "On "
                    + folder.fileSystem()
                    + ", a lock may not reach other hosts, or may be dropped unnoticed when the link fails. Use a local disk, or marker:."));
  }

  @Override
  void abandonHolders() {
    holds.keySet().forEach(this::drop);
  }

  /** Runs work under the name's mutex, which the kernel frees if the process dies meanwhile. */
  private <T> T exclusively(String name, FileWork<T> work) {
    checkOpen();
    String stem = FileNames.stem(name);
    Path internals = folder.internals();
    KernelMutex mutex =
        new KernelMutex(
            internals.resolve(stem + ".step"), internals.resolve(stem + ".priority"), guardFile());
    return queued(
        folder,
        mutex.file(),
        (priority, deadline) -> {
          try (KernelLock lock = mutex.take(priority, deadline)) {
            return work.run();
          }
        });
  }

  /** Saves the ledger. If that fails, a new holder's lock is dropped, which undoes its grant. */
  private void saveOrUndo(Ledger ledger, List<String> earlierHolders) {
    try {
      // Closing the store may have missed a lock that was taken at the same moment.
      checkOpen();
      save(ledger);
    } catch (LockStoreException e) {
      unreleased(ledger)
          .map(seat -> seat.holder().id())
          .filter(id -> !earlierHolders.contains(id))
          .forEach(this::drop);
      throw e;
    }
  }

  private void save(Ledger ledger) {
    Path draft = folder.internals().resolve(FileNames.stem(ledger.name()) + ".draft");
    try {
      Disk.replace(folder.recordOf(ledger.name()), draft, LedgerText.write(ledger));
    } catch (IOException e) {
      throw folder.failure(e, true);
    }
  }

  /** A holder is alive exactly while its lock file is locked. Only asked under the mutex. */
  private boolean isDead(String name, Ledger.Seat seat) {
    if (holds.containsKey(seat.holder().id())) {
      return false;
    }
    Matcher note = NOTE.matcher(seat.process());
    if (!note.matches()) {
      throw Folder.damaged(folder.recordOf(name), "a holder names no lock file");
    }
    return onFiles(() -> isFree(lockFile(name, Integer.parseInt(note.group(1)))));
  }

  /** Finds a reader or permit holder whose record was deleted. Slots are made without gaps. */
  private boolean hasUnrecordedHolder(String name) throws IOException {
    for (int slot = 1; Files.exists(lockFile(name, slot)); slot++) {
      if (!isFree(lockFile(name, slot))) {
        return true;
      }
    }
    return false;
  }

  private boolean isFree(Path file) throws IOException {
    try (KernelLock probe = tryLock(file)) {
      return probe != null;
    }
  }

  private @Nullable KernelLock tryLock(Path file) throws IOException {
    return KernelLock.tryLock(file, guardFile());
  }

  private Path guardFile() {
    return folder.internals().resolve("guard");
  }

  private void drop(String holderId) {
    Hold hold = holds.remove(holderId);
    if (hold != null) {
      try {
        hold.close();
      } catch (IOException e) {
        System.getLogger(FileLockStore.class.getName())
            .log(
                System.Logger.Level.WARNING,
                "Could not close a lock file of " + this,
                Messages.cause(e));
      }
    }
  }

  /** Each holder locks a file of its own, so that the death of one of several can be seen. */
  private Path lockFile(String name, int slot) {
    return folder.path().resolve(FileNames.stem(name) + (slot == 0 ? "" : "+" + slot) + ".lock");
  }

  private static String note(int slot) {
    return "slot " + slot;
  }

  private static Stream<Ledger.Seat> unreleased(Ledger ledger) {
    return ledger.seats().stream().filter(seat -> !seat.holder().released());
  }

  /** Sets up a {@link FileLockStore}. Not safe to share between threads. */
  public static final class Builder {
    private final Path folder;
    private String namespace = DEFAULT_NAMESPACE;
    private Duration timeout = DEFAULT_TIMEOUT;
    private boolean flock;

    private Builder(Path folder) {
      this.folder = requireNonNull(folder, "folder");
    }

    /** Keeps this application's names apart from others', in a subfolder. */
    public Builder namespace(String namespace) {
      this.namespace = StoreUrl.checkNamespace(namespace);
      return this;
    }

    /** Sets how long a call waits for another process's step on the same name. Default: 5 s. */
    public Builder timeout(Duration timeout) {
      this.timeout = Settings.positive("timeout", timeout);
      return this;
    }

    /**
     * Sets whether each holder also takes a {@code flock(2)} on {@code NAME.lock}, which scripts
     * and programs in other languages can share. It needs Linux, and {@code net.java.dev.jna:jna}.
     * Default: false.
     */
    public Builder flock(boolean flock) {
      this.flock = flock;
      return this;
    }

    /**
     * Makes the store, without touching the folder.
     *
     * @throws IllegalArgumentException if {@link #flock} is set, and cannot work here
     */
    public FileLockStore build() {
      return new FileLockStore(this);
    }
  }
}
