package dev.soloist.shedlock;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.soloist.Holder;
import dev.soloist.Lease;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import net.javacrumbs.shedlock.core.ExtensibleLockProvider;
import net.javacrumbs.shedlock.test.support.AbstractExtensibleLockProviderIntegrationTest;
import org.junit.jupiter.api.parallel.ResourceAccessMode;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.api.parallel.ResourceLocksProvider;

/** ShedLock's own tests for providers, on one store. */
@ResourceLock(providers = PublishedSuite.FuzzAlone.class)
abstract class PublishedSuite extends AbstractExtensibleLockProviderIntegrationTest {
  private final Locker locker;

  PublishedSuite(Locker locker) {
    this.locker = locker;
  }

  /** Connects and takes a first lock, so that no case times the loading of a client. */
  static Locker open(String url) {
    // Some of the cases never unlock.
    Locker locker = Locker.builder(url).checkOnStart(false).drainTimeout(Duration.ZERO).build();
    await()
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .ignoreException(LockStoreException.class)
        .atMost(ofMinutes(1))
        .until(() -> locker.withLock(UUID.randomUUID().toString(), Lease::isHeld));
    return locker;
  }

  @Override
  protected ExtensibleLockProvider getLockProvider() {
    return new SoloistLockProvider(locker);
  }

  @Override
  protected void assertLocked(String name) {
    assertThat(holders(name)).hasSize(1);
  }

  /** Where the holder's own timer ends a lock, a busy machine may run that timer late. */
  @Override
  protected void assertUnlocked(String name) {
    await()
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .atMost(ofSeconds(5))
        .until(() -> holders(name).isEmpty());
  }

  private List<Holder> holders(String name) {
    return locker.admin().inspect("shedlock:" + name).holders();
  }

  /** The fuzz case spins on eight threads, which would starve the cases that time a lock. */
  static final class FuzzAlone implements ResourceLocksProvider {
    @Override
    public Set<ResourceLocksProvider.Lock> provideForMethod(
        List<Class<?>> enclosing, Class<?> type, Method test) {
      boolean fuzz = test.getName().startsWith("fuzz");
      return Set.of(
          new ResourceLocksProvider.Lock(
              "cores", fuzz ? ResourceAccessMode.READ_WRITE : ResourceAccessMode.READ));
    }
  }
}
