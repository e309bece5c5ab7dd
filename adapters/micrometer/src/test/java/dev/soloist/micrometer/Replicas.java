package dev.soloist.micrometer;

import static org.awaitility.Awaitility.await;

import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.LockerBuilder;
import dev.soloist.ManualClock;
import dev.soloist.MemoryLockStore;
import dev.soloist.spi.LockStore;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;

/** Lockers on one store, whose operations a test can make fail by name. */
abstract class Replicas {
  static final Instant MIDNIGHT = Instant.parse("2030-01-01T00:00:00Z");

  final ManualClock clock = new ManualClock(MIDNIGHT);
  final Set<String> failing = ConcurrentHashMap.newKeySet();
  final List<String> calls = new CopyOnWriteArrayList<>();
  volatile Consumer<String> beforeCall = operation -> {};
  private final MemoryLockStore store = new MemoryLockStore(clock);
  private final Deque<AutoCloseable> open = new ArrayDeque<>();
  final Locker other =
      closing(Locker.builder(store).clock(clock).drainTimeout(Duration.ZERO).build());

  final LockerBuilder replica() {
    LockStore link =
        (LockStore)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {LockStore.class},
                (proxy, method, arguments) -> {
                  boolean fails = failing.contains(method.getName());
                  calls.add(method.getName());
                  beforeCall.accept(method.getName());
                  if (fails) {
                    throw LockStoreException.refused("down", null);
                  }
                  return method.invoke(store, arguments);
                });
    return Locker.builder(link).clock(clock).drainTimeout(Duration.ZERO);
  }

  final <T extends AutoCloseable> T closing(T resource) {
    open.push(resource);
    return resource;
  }

  static void eventually(ThrowingRunnable assertion) {
    await()
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(assertion);
  }

  @AfterEach
  final void closeAll() throws Exception {
    failing.clear();
    for (AutoCloseable resource : open) {
      resource.close();
    }
  }
}
