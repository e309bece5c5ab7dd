package dev.soloist.shedlock;

import static java.time.Duration.ofMinutes;

import dev.soloist.LockEvent;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.spi.LockStore;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import net.javacrumbs.shedlock.core.ClockProvider;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.target.SingletonTargetSource;

/** One node's locker and provider, on a link to the store that a test can cut. */
final class Node implements AutoCloseable {
  final Queue<LockEvent> events = new ConcurrentLinkedQueue<>();
  final Locker locker;
  final SoloistLockProvider provider;
  private volatile boolean cutOff;

  Node(LockStore store, Clock clock) {
    ProxyFactory link = new ProxyFactory(LockStore.class, new SingletonTargetSource(store));
    link.addAdvice(
        (MethodInterceptor)
            call -> {
              if (cutOff
                  && Set.of("acquire", "renew", "release").contains(call.getMethod().getName())) {
                throw LockStoreException.refused("connection refused", null);
              }
              return call.proceed();
            });
    locker =
        Locker.builder((LockStore) link.getProxy())
            .clock(clock)
            .listener(events::add)
            .drainTimeout(Duration.ZERO)
            .build();
    provider = new SoloistLockProvider(locker);
  }

  static LockConfiguration config(String name, Duration atMost, Duration atLeast) {
    return new LockConfiguration(ClockProvider.now(), name, atMost, atLeast);
  }

  /** Returns whether the provider can take the lock now, and leaves it free. */
  static boolean isFree(LockProvider provider, String name) {
    Optional<SimpleLock> lock = provider.lock(config(name, ofMinutes(1), Duration.ZERO));
    lock.ifPresent(SimpleLock::unlock);
    return lock.isPresent();
  }

  /** To the other nodes, one that is cut off for good looks like one that crashed. */
  void cutOff(boolean cutOff) {
    this.cutOff = cutOff;
  }

  @Override
  public void close() {
    locker.close();
  }
}
