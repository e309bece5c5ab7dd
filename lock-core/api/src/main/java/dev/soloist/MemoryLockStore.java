package dev.soloist;

import static java.util.Objects.requireNonNullElse;

import dev.soloist.internal.memory.MemoryLedgers;
import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.Ledger;
import dev.soloist.spi.LedgerStore;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.Release;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Keeps locks in this JVM, for tests and for single instances. Lockers that share one store act as
 * replicas do, and closing one of them leaves the store as it is.
 */
public final class MemoryLockStore extends LedgerStore {
  /** Starts from the time in microseconds, so that tokens also rise from one JVM to the next. */
  private static final AtomicLong TOKENS = new AtomicLong(System.currentTimeMillis() * 1000);

  private static final int PAGE_SIZE = 500;

  private final MemoryLedgers ledgers;
  private final Runnable onClose;

  /** Makes an empty store on the system's clock. */
  public MemoryLockStore() {
    this(Clock.systemUTC());
  }

  /** Makes an empty store on a clock; give its lockers the same {@link ManualClock}. */
  public MemoryLockStore(Clock clock) {
    this(new MemoryLedgers(clock), () -> {});
  }

  MemoryLockStore(MemoryLedgers ledgers, Runnable onClose) {
    this.ledgers = ledgers;
    this.onClose = onClose;
  }

  @Override
  protected <T> T update(String name, BiFunction<Ledger, Instant, T> step) {
    return ledgers.update(name, step);
  }

  @Override
  protected AcquireResult grant(Ledger ledger, AcquireRequest request, Instant now) {
    return ledger.grant(request, now, TOKENS.incrementAndGet(), true, "");
  }

  @Override
  public boolean release(Release release) {
    boolean held = super.release(release);
    ledgers.hint(release.name());
    return held;
  }

  @Override
  public int evict(String name) {
    int holders = super.evict(name);
    ledgers.hint(name);
    return holders;
  }

  @Override
  public Watch watch(String name, Runnable hint) {
    return ledgers.watch(name, hint);
  }

  @Override
  public Page list(@Nullable String cursor) {
    List<String> names = ledgers.namesAfter(requireNonNullElse(cursor, ""), PAGE_SIZE);
    String next = names.size() < PAGE_SIZE ? null : names.get(PAGE_SIZE - 1);
    return new Page(names.stream().map(this::inspect).toList(), next);
  }

  @Override
  public int sweep() {
    return ledgers.sweep();
  }

  @Override
  public Optional<Instant> ping() {
    return Optional.of(ledgers.now());
  }

  @Override
  public Optional<RecordStore> records() {
    return Optional.of(ledgers.records());
  }

  @Override
  public void close() {
    onClose.run();
  }

  @Override
  public String toString() {
    return "memory:";
  }
}
