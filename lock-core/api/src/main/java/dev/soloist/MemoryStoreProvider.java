package dev.soloist;

import dev.soloist.internal.memory.MemoryLedgers;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.LockStoreProvider;
import dev.soloist.spi.StoreUrl;
import java.time.Clock;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Serves {@code memory:} URLs. Lockers in one JVM that name the same namespace share a store, which
 * is forgotten when the last of them closes. Public only for {@link ServiceLoader}.
 */
public final class MemoryStoreProvider implements LockStoreProvider {
  static final String SCHEME = "memory";
  private static final Map<Key, Shared> OPEN = new ConcurrentHashMap<>();

  private record Key(String namespace, Clock clock) {}

  private record Shared(MemoryLedgers ledgers, int users) {}

  /** For {@link ServiceLoader}. */
  public MemoryStoreProvider() {}

  @Override
  public Set<String> schemes() {
    return Set.of(SCHEME);
  }

  @Override
  public LockStore open(StoreUrl url) {
    return open(url, Clock.systemUTC());
  }

  static LockStore open(StoreUrl url, Clock clock) {
    url.allowOnly();
    if (url.hasEndpoints() || !url.path().isEmpty()) {
      throw new IllegalArgumentException(
          "A memory URL has no host or path: write memory: or memory:?namespace=name");
    }
    Key key = new Key(url.namespace(), clock);
    Shared shared =
        OPEN.merge(
            key,
            new Shared(new MemoryLedgers(clock), 1),
            (old, fresh) -> new Shared(old.ledgers(), old.users() + 1));
    AtomicBoolean closed = new AtomicBoolean();
    return new MemoryLockStore(
        shared.ledgers(),
        () -> {
          if (!closed.getAndSet(true)) {
            OPEN.computeIfPresent(
                key,
                (k, old) -> old.users() == 1 ? null : new Shared(old.ledgers(), old.users() - 1));
          }
        });
  }
}
