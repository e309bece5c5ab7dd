package dev.soloist.testkit;

import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.soloist.Holder;
import dev.soloist.Locker;
import dev.soloist.LockerBuilder;
import dev.soloist.RunRecord;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.LockStoreProvider;
import dev.soloist.spi.RecordStore;
import dev.soloist.spi.StoreUrl;
import dev.soloist.testkit.LockStoreContract.Trait;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;

/** One test's namespace in the store, and everything that the test opened in it. */
final class Fixture {
  private final String baseUrl;
  private final String url;
  private final Set<Trait> traits;
  private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();
  private final List<LockStore> pair = new ArrayList<>();
  private final AtomicInteger contenders = new AtomicInteger();
  private final Instant firstTick =
      Instant.now().minus(Duration.ofHours(1)).truncatedTo(ChronoUnit.SECONDS).plusMillis(7);

  Fixture(String baseUrl, Set<Trait> traits) {
    this(baseUrl, traits, "kit-" + UUID.randomUUID().toString().substring(24));
  }

  private Fixture(String baseUrl, Set<Trait> traits, String namespace) {
    StoreUrl parsed = StoreUrl.parse(baseUrl);
    if (parsed.parameter("namespace").isPresent()) {
      throw new IllegalArgumentException("Take namespace= out of url(): each test adds its own");
    }
    this.baseUrl = baseUrl;
    this.traits = traits;
    // A busy build machine must not turn a slow call into a failed one.
    String timeout = parsed.parameter("timeout").isPresent() ? "" : "&timeout=30s";
    this.url =
        baseUrl.strip() + (baseUrl.contains("?") ? "&" : "?") + "namespace=" + namespace + timeout;
  }

  boolean has(Trait trait) {
    return traits.contains(trait);
  }

  /** Returns a fixture on the same server, whose namespace is derived from this one's. */
  Fixture neighbour(UnaryOperator<String> rename) {
    Fixture other = new Fixture(baseUrl, traits, rename.apply(StoreUrl.parse(url).namespace()));
    opened.push(other::close);
    return other;
  }

  /** Opens one more store object, as another replica would. */
  LockStore openStore() {
    // A store in memory is forgotten with its last client, so one stays open to the end.
    store();
    return open();
  }

  private LockStore open() {
    StoreUrl parsed = StoreUrl.parse(url);
    for (LockStoreProvider provider : ServiceLoader.load(LockStoreProvider.class)) {
      if (provider.schemes().contains(parsed.scheme())) {
        return closeLater(provider.open(parsed));
      }
    }
    throw new IllegalStateException(
        "No LockStoreProvider serves "
            + parsed.scheme()
            + ": list yours in META-INF/services/"
            + LockStoreProvider.class.getName());
  }

  LockStore store() {
    return store(0);
  }

  /** Returns one of two store objects, in turn, so that state kept in a client is found out. */
  synchronized LockStore store(int turn) {
    while (pair.size() <= turn % 2) {
      pair.add(open());
    }
    return pair.get(turn % 2);
  }

  /** Returns the records of one of the two store objects. */
  RecordStore records(int turn) {
    return store(turn).records().orElseThrow(() -> new AssertionError("The store has no records"));
  }

  /** Returns a new would-be holder, on another store object than the one before it. */
  Contender contender(String name) {
    return new Contender(store(contenders.getAndIncrement()), name);
  }

  Locker locker() {
    return locker(builder -> builder);
  }

  Locker locker(UnaryOperator<LockerBuilder> settings) {
    return closeLater(
        settings.apply(Locker.builder(openStore()).drainTimeout(Duration.ofSeconds(2))).build());
  }

  /** Starts a replica in a JVM of its own, or skips the test if the store cannot have one. */
  ChildJvm childJvm() throws IOException {
    assumeFalse(has(Trait.SINGLE_JVM), "the store lives in one JVM");
    return closeLater(new ChildJvm(url));
  }

  /** Returns the n-th firing of a schedule that lies in the past, and not on whole seconds. */
  Instant tick(int n) {
    return firstTick.plusSeconds(n);
  }

  List<Holder> holders(String name) {
    return store().inspect(name).holders();
  }

  RunRecord lastRun(String name) {
    return store()
        .inspect(name)
        .lastRun()
        .orElseThrow(() -> new AssertionError(name + " has no run"));
  }

  void assumeExpiry() {
    assumeTrue(
        store().expiresHolders() || has(Trait.SHARES_LEASES),
        "holders live with a process or a session");
  }

  private <T extends AutoCloseable> T closeLater(T resource) {
    opened.push(resource);
    return resource;
  }

  void close() throws Exception {
    AutoCloseable newest = opened.poll();
    if (newest != null) {
      try {
        newest.close();
      } finally {
        close();
      }
    }
  }
}
