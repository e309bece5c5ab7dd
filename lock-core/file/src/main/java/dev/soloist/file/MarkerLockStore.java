package dev.soloist.file;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.soloist.Finding;
import dev.soloist.Holder;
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
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Marker files, for a folder whose file system has no dependable locks: the URL {@code
 * marker:/dir}.
 *
 * <p>A name is held while its readable {@code .marker} file lists a holder that is not stale. The
 * file system must rename atomically, and its clock is the only one that is read. Tokens and claims
 * are on disk before a grant returns.
 */
public final class MarkerLockStore extends FolderStore {

  /**
   * When a holder is stale. Its marker records the choice, so replicas that are set up differently
   * still agree. A process can be probed only on Linux, from the same host and PID namespace.
   */
  public enum Strategy {
    /** When its process is dead; if that cannot be probed, when it has not renewed in time. */
    PROCESS_FIRST,
    /** When its process is dead; if that cannot be probed, never. */
    PROCESS_ONLY,
    /** When it has not renewed in time, whatever has become of its process. */
    TIME_ONLY
  }

  static final String SUFFIX = ".marker";

  private static final Duration REPRIEVE = Duration.ofSeconds(1);

  private final Strategy strategy;
  private final @Nullable Duration staleAfter;
  private final ProcessProbe processes = ProcessProbe.SYSTEM;

  /** By holder id, the names that would stay held by this process if the store were closed. */
  private final Map<String, String> holds = new ConcurrentHashMap<>();

  private final Leftovers leftovers = new Leftovers();

  private MarkerLockStore(Builder builder) {
    super("marker", new Folder(builder.folder, builder.namespace, SUFFIX), builder.timeout);
    this.strategy = builder.strategy;
    this.staleAfter = builder.staleAfter;
  }

  /** Returns a store with default settings. The folder is made on first use. */
  public static MarkerLockStore of(Path folder) {
    return builder(folder).build();
  }

  /** Starts to set up a store in the folder. */
  public static Builder builder(Path folder) {
    return new Builder(folder);
  }

  @Override
  protected <T> T update(String name, BiFunction<Ledger, Instant, T> step) {
    checkOpen();
    return step(name, step);
  }

  @Override
  protected AcquireResult grant(Ledger ledger, AcquireRequest request, Instant now) {
    String name = request.name();
    long floor = onFiles(() -> floorOf(name).read());
    boolean byProcess = strategy != Strategy.TIME_ONLY;
    if (byProcess) {
      holds.put(request.holderId(), name);
    }
    // A close that came too early to see this holder must stop it here.
    checkOpen();
    return ledger.grant(
        new AcquireRequest(
            name,
            request.holderId(),
            request.mode(),
            request.owner(),
            window(request.lease()),
            request.minHold(),
            request.waiting(),
            request.claim()),
        now,
        tokenAfter(Math.max(ledger.lastToken(), floor), now),
        strategy != Strategy.PROCESS_ONLY,
        byProcess ? processes.self() : "");
  }

  @Override
  public RenewResult renew(List<Renewal> batch) {
    List<Renewal> windows =
        batch.stream()
            .map(r -> new Renewal(r.name(), r.holderId(), window(r.lease()), r.minHold()))
            .toList();
    RenewResult result = withHighPriority(() -> super.renew(windows));
    batch.stream()
        .filter(r -> result.gone().contains(r.holderId()))
        .forEach(r -> holds.remove(r.holderId(), r.name()));
    return result;
  }

  @Override
  public boolean release(Release release) {
    return withHighPriority(() -> releaseAndTidy(release));
  }

  private boolean releaseAndTidy(Release release) {
    boolean held = super.release(release);
    holds.remove(release.holderId(), release.name());
    if (held && !release.keepFor().isZero()) {
      leftovers.add(release.name(), release.keepFor());
    }
    leftovers.tidy(this::sweep);
    return held;
  }

  /** Returns true only for {@link Strategy#TIME_ONLY}: otherwise a live process keeps its locks. */
  @Override
  public boolean expiresHolders() {
    return strategy == Strategy.TIME_ONLY;
  }

  @Override
  public int sweep() {
    Instant now = ping().orElseThrow();
    return onFiles(
        () -> {
          MutexWaiter.sweep(folder.internals(), now);
          return super.sweep();
        });
  }

  @Override
  int sweep(String name) {
    checkOpen();
    return underDirectoryMutex(
        folder,
        name,
        mutex -> {
          Ledger ledger = folder.load(name);
          Instant now = folder.now();
          int removed = expire(ledger, now);
          ledger.job().retire(now);
          if (removed > 0 || ledger.changed() || ledger.isEmpty()) {
            save(ledger, mutex);
          }
          return removed;
        });
  }

  @Override
  List<Finding> checks() throws IOException {
    String check = "staleness";
    if (strategy == Strategy.TIME_ONLY) {
      return List.of(
          new Finding(
              check, Finding.Severity.OK, "A holder is stale once it has not renewed in time"));
    }
    if (strategy == Strategy.PROCESS_ONLY && !(processes.works() && folder.isLocal())) {
      return List.of(
          new Finding(
              check,
              Finding.Severity.WARNING,
              "A holder that dies where it cannot be probed keeps its lock until that is released by force. Use strategy=process-first."));
    }
    return List.of(
        processes.works()
            ? new Finding(
                check,
                Finding.Severity.OK,
                "Holders on this host and in this PID namespace can be probed")
            : new Finding(
                check,
                Finding.Severity.WARNING,
                "Processes cannot be probed without Linux's /proc, so a dead holder keeps its lock until its lease ends."));
  }

  @Override
  void abandonHolders() {
    for (String id : List.copyOf(holds.keySet())) {
      String name = holds.remove(id);
      try {
        if (name != null && Files.exists(folder.internals())) {
          withHighPriority(() -> step(name, (ledger, now) -> abandon(ledger, id, now)));
        }
      } catch (LockStoreException e) {
        System.getLogger(MarkerLockStore.class.getName())
            .log(
                System.Logger.Level.WARNING,
                Settings.quote(name) + " may stay held until this process ends",
                e);
      }
    }
  }

  private static boolean abandon(Ledger ledger, String holderId, Instant now) {
    Duration keepFor =
        ledger.seats().stream()
            .filter(seat -> seat.holder().id().equals(holderId) && seat.keepUntil().isAfter(now))
            .map(seat -> Duration.between(now, seat.keepUntil()))
            .findAny()
            .orElse(Duration.ZERO);
    return ledger.release(new Release(ledger.name(), holderId, keepFor, null, null), now);
  }

  private <T> T step(String name, BiFunction<Ledger, Instant, T> step) {
    return underDirectoryMutex(
        folder,
        name,
        mutex -> {
          Ledger ledger = folder.load(name);
          Instant now = folder.now();
          expire(ledger, now);
          T result = step.apply(ledger, now);
          if (ledger.changed()) {
            save(ledger, mutex);
          }
          return result;
        });
  }

  /** Drops stale holders, but never one whose process is seen to live, however late its renewal. */
  private int expire(Ledger ledger, Instant now) {
    for (Ledger.Seat seat : ledger.seats()) {
      Holder h = seat.holder();
      boolean overdue = !h.released() && h.expiresAt() != null && !h.expiresAt().isAfter(now);
      if (overdue && processes.probe(seat.process()) == ProcessProbe.Liveness.ALIVE) {
        Holder reprieved =
            new Holder(
                h.id(), h.mode(), h.token(), h.owner(), h.acquiredAt(), now.plus(REPRIEVE), false);
        ledger.load(new Ledger.Seat(reprieved, seat.keepUntil(), seat.process()));
      }
    }
    return ledger.expire(now, seat -> isDead(seat.process()));
  }

  private boolean isDead(String note) {
    // On a shared file system, another boot may be another machine with the same name.
    return processes.probe(note) == ProcessProbe.Liveness.DEAD
        || (processes.isFromAnotherBoot(note) && onFiles(folder::isLocal));
  }

  private void save(Ledger ledger, DirectoryMutex mutex) {
    Path marker = folder.recordOf(ledger.name());
    try {
      if (!ledger.isEmpty()) {
        mutex.replace(marker, LedgerText.write(ledger));
      } else if (!Files.notExists(marker)) {
        floorOf(ledger.name()).raise(ledger.lastToken(), mutex);
        mutex.remove(marker);
      }
    } catch (IOException e) {
      throw changeFailure(ledger.name(), mutex, e);
    }
  }

  private Duration window(Duration lease) {
    return requireNonNullElse(staleAfter, lease);
  }

  private TokenFloor floorOf(String name) {
    return new TokenFloor(folder.internals().resolve("floor-" + FileNames.stripe(name)));
  }

  /** Sets up a {@link MarkerLockStore}. Not safe to share between threads. */
  public static final class Builder {
    private final Path folder;
    private String namespace = DEFAULT_NAMESPACE;
    private Duration timeout = DEFAULT_TIMEOUT;
    private Strategy strategy = Strategy.PROCESS_FIRST;
    private @Nullable Duration staleAfter;

    private Builder(Path folder) {
      this.folder = requireNonNull(folder, "folder");
    }

    /** Keeps this application's names apart from others', in a subfolder. */
    public Builder namespace(String namespace) {
      this.namespace = StoreUrl.checkNamespace(namespace);
      return this;
    }

    /** Sets how long a call waits for other processes' steps. Default: 5 s. */
    public Builder timeout(Duration timeout) {
      this.timeout = Settings.positive("timeout", timeout);
      return this;
    }

    /** Sets when this store's holders are stale. Default: {@link Strategy#PROCESS_FIRST}. */
    public Builder strategy(Strategy strategy) {
      this.strategy = requireNonNull(strategy, "strategy");
      return this;
    }

    /** Sets how long after its last renewal a holder is stale by time. Default: its lease. */
    public Builder staleAfter(Duration staleAfter) {
      this.staleAfter = Settings.positive("stale-after", staleAfter);
      return this;
    }

    /**
     * Makes the store, without touching the disk.
     *
     * @throws IllegalArgumentException if a stale-after window is set for a strategy without one
     */
    public MarkerLockStore build() {
      if (strategy == Strategy.PROCESS_ONLY && staleAfter != null) {
        throw new IllegalArgumentException(
            "stale-after has no effect with strategy process-only; remove it, or use process-first");
      }
      return new MarkerLockStore(this);
    }
  }
}
