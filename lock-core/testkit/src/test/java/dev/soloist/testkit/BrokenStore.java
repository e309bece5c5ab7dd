package dev.soloist.testkit;

import dev.soloist.Holder;
import dev.soloist.LockStatus;
import dev.soloist.MemoryStoreProvider;
import dev.soloist.RunRecord;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.AcquireResult.AlreadyClaimed;
import dev.soloist.spi.AcquireResult.Granted;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.LockStoreProvider;
import dev.soloist.spi.Release;
import dev.soloist.spi.RenewResult;
import dev.soloist.spi.Renewal;
import dev.soloist.spi.StoreUrl;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/** The memory store with one deliberate fault, served as {@code broken:?fault=NAME}. */
public final class BrokenStore implements LockStore {
  enum Fault {
    NONE,
    RELEASE_WITHOUT_OWNER_CHECK,
    TOKEN_THAT_REPEATS,
    CLAIM_THAT_IS_NOT_ATOMIC,
    MINIMUM_HOLD_IGNORED
  }

  /** Opens broken stores. */
  public static final class Provider implements LockStoreProvider {
    @Override
    public Set<String> schemes() {
      return Set.of("broken");
    }

    @Override
    public LockStore open(StoreUrl url) {
      LockStore memory =
          new MemoryStoreProvider().open(StoreUrl.parse("memory:?namespace=" + url.namespace()));
      return new BrokenStore(memory, Fault.valueOf(url.parameter("fault").orElseThrow()));
    }
  }

  private final LockStore sound;
  private final Fault fault;

  private BrokenStore(LockStore sound, Fault fault) {
    this.sound = sound;
    this.fault = fault;
  }

  @Override
  public AcquireResult acquire(AcquireRequest request) {
    if (fault == Fault.CLAIM_THAT_IS_NOT_ATOMIC && request.claim() != null) {
      return checkThenClaim(request);
    }
    AcquireResult result = sound.acquire(request);
    if (fault == Fault.TOKEN_THAT_REPEATS && result instanceof Granted granted) {
      // As a clock that is too coarse would: never lower, but not always higher.
      return new Granted(granted.token() / 4, granted.validFor(), granted.attempt());
    }
    return result;
  }

  /** Right for one caller at a time: reads the claim, and a round trip later overwrites it. */
  private AcquireResult checkThenClaim(AcquireRequest request) {
    Optional<Instant> newest = inspect(request.name()).lastRun().map(RunRecord::firing);
    if (newest.isPresent() && !request.claim().firing().isAfter(newest.get())) {
      return new AlreadyClaimed(newest.get());
    }
    LockSupport.parkNanos(Duration.ofMillis(1).toNanos());
    sound.reset(request.name());
    return sound.acquire(request);
  }

  @Override
  public boolean release(Release release) {
    String id = release.holderId();
    List<String> holders = inspect(release.name()).holders().stream().map(Holder::id).toList();
    if (fault == Fault.RELEASE_WITHOUT_OWNER_CHECK && !holders.isEmpty() && !holders.contains(id)) {
      // The answer stays right, so only the effect can give the fault away.
      sound.evict(release.name());
    }
    Duration keepFor = fault == Fault.MINIMUM_HOLD_IGNORED ? Duration.ZERO : release.keepFor();
    return sound.release(
        new Release(release.name(), id, keepFor, release.schedule(), release.outcome()));
  }

  @Override
  public RenewResult renew(List<Renewal> batch) {
    return sound.renew(batch);
  }

  @Override
  public LockStatus inspect(String name) {
    return sound.inspect(name);
  }

  @Override
  public Page list(String cursor) {
    return sound.list(cursor);
  }

  @Override
  public void setPaused(String name, boolean paused) {
    sound.setPaused(name, paused);
  }

  @Override
  public int evict(String name) {
    return sound.evict(name);
  }

  @Override
  public void reset(String name) {
    sound.reset(name);
  }

  @Override
  public int sweep() {
    return sound.sweep();
  }

  @Override
  public Optional<Instant> ping() {
    return sound.ping();
  }

  @Override
  public void close() {
    sound.close();
  }
}
