package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import java.lang.reflect.Proxy;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** A session may end, and the store say so, before the grant has reached the engine. */
class EarlyLossTest extends TwoReplicas {
  private Consumer<String> lostHolder = id -> {};
  private int sessionsToEnd;

  @SuppressWarnings("unchecked")
  private Locker onDyingSessions(int count) {
    sessionsToEnd = count;
    Object dying =
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {LockStore.class},
            (proxy, method, args) -> {
              Object reply = method.invoke(store, args);
              if (method.getName().equals("reportLossesTo")) {
                lostHolder = (Consumer<String>) args[0];
              } else if (reply instanceof AcquireResult.Granted && sessionsToEnd-- > 0) {
                AcquireRequest request = (AcquireRequest) args[0];
                store.evict(request.name());
                lostHolder.accept(request.holderId());
              }
              return reply;
            });
    return builder((LockStore) dying).build();
  }

  @Test
  void aGrantThatIsLostOnItsWayIsAskedForAgain() {
    try (Locker locker = onDyingSessions(1)) {
      assertThat(locker.acquire("a").isHeld()).isTrue();
      assertThat(there.tryAcquire("a")).isEmpty();
    }
  }

  @Test
  void workNeverStartsUnderAGrantThatWasLostOnItsWay() {
    AtomicBoolean ran = new AtomicBoolean();
    try (Locker locker = onDyingSessions(2)) {
      assertThatThrownBy(() -> locker.withLock("a", lease -> ran.getAndSet(true)))
          .isInstanceOf(LockLostException.class);
    }
    assertThat(ran).isFalse();
  }

  @Test
  void noCallerIsHandedALeaseThatIsAlreadyLost() {
    try (Locker locker = onDyingSessions(6)) {
      assertThatThrownBy(() -> locker.tryAcquire("a")).isInstanceOf(LockStoreException.class);
      assertThatThrownBy(() -> locker.asLock("b").tryLock()).isInstanceOf(LockLostException.class);
      assertThatThrownBy(() -> locker.jobs().begin("c", Firing.manual(), JobOptions.defaults()))
          .isInstanceOf(LockStoreException.class);
    }
  }
}
