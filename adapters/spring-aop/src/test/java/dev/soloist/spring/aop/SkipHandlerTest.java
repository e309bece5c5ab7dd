package dev.soloist.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.LockBusyException;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.spi.LockStore;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Proxy;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class SkipHandlerTest extends Application {
  @Retention(RetentionPolicy.RUNTIME)
  @DistributedLock(key = "k", skipHandler = SkipHandler.ReturnDefault.class)
  @interface Quiet {}

  static class Defaults {
    @Quiet
    public void run(Runnable body) {
      body.run();
    }

    @Quiet
    public String text() {
      return "ran";
    }

    @Quiet
    public int number() {
      return 1;
    }

    @Quiet
    public double fraction() {
      return 1;
    }

    @Quiet
    public boolean flag() {
      return true;
    }

    @Quiet
    public Optional<String> optional() {
      return Optional.of("ran");
    }

    @Quiet
    public OptionalLong optionalLong() {
      return OptionalLong.of(1);
    }

    @Quiet
    public CompletableFuture<Optional<String>> future() {
      return CompletableFuture.completedFuture(Optional.of("ran"));
    }

    @Quiet
    public Mono<String> mono() {
      return Mono.just("ran");
    }

    @Quiet
    public Flux<String> flux() {
      return Flux.just("ran");
    }
  }

  @Test
  void theDefaultSuitsTheReturnType() {
    Defaults defaults = start(Defaults.class);
    other.acquire("k");
    defaults.run(
        () -> {
          throw new AssertionError("ran");
        });
    assertThat(defaults.text()).isNull();
    assertThat(defaults.number()).isZero();
    assertThat(defaults.fraction()).isZero();
    assertThat(defaults.flag()).isFalse();
    assertThat(defaults.optional()).isEmpty();
    assertThat(defaults.optionalLong()).isEmpty();
    assertThat(defaults.future().join()).isEmpty();
    assertThat(defaults.mono().block()).isNull();
    assertThat(defaults.flux().collectList().block()).isEmpty();
  }

  @Test
  void aBusyLockInsideTheMethodIsNoSkip() {
    Defaults defaults = start(Defaults.class);
    other.acquire("inner");
    assertThatThrownBy(() -> defaults.run(() -> context.getBean(Locker.class).acquire("inner")))
        .isInstanceOf(LockBusyException.class);
  }

  @Test
  void aStoreFailureIsNoSkip() {
    LockStore failing =
        (LockStore)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {LockStore.class},
                (proxy, method, arguments) -> {
                  if (method.getName().equals("acquire")) {
                    throw LockStoreException.refused("down", null);
                  }
                  return method.invoke(store, arguments);
                });
    context.registerBean(
        "failing", Locker.class, () -> Locker.builder(failing).build(), it -> it.setPrimary(true));
    Defaults defaults = start(Defaults.class);
    assertThatThrownBy(defaults::text).isInstanceOf(LockStoreException.class);
    assertThatThrownBy(defaults.future()::join).hasCauseInstanceOf(LockStoreException.class);
    assertThatThrownBy(defaults.mono()::block).isInstanceOf(LockStoreException.class);
  }

  static class Describe implements SkipHandler {
    String prefix;

    Describe(Orders injected) {
      prefix = injected.toString();
    }

    @Override
    public Object onSkip(SkippedCall call) {
      return prefix + " " + call.key() + " " + call.method().getName() + call.arguments();
    }
  }

  static class Orders {
    @DistributedLock(key = "o-#{#id}", skipHandler = Describe.class)
    public String byType(int id, String note) {
      return "ran";
    }

    @DistributedLock(key = "o-1", skipHandler = Describe.class)
    public Mono<String> plainValue() {
      return Mono.just("ran");
    }

    @DistributedLock(key = "o-1", skipHandlerBean = "fallback")
    public Mono<String> byName() {
      return Mono.just("ran");
    }

    @DistributedLock(key = "o-1", skipHandler = Describe.class)
    public int wrongType() {
      return 1;
    }

    @Override
    public String toString() {
      return "made";
    }
  }

  private Orders busyOrders(Class<?>... others) {
    context.registerBean("fallback", SkipHandler.class, () -> call -> Mono.just("fallback"));
    other.acquire("o-1");
    return start(Orders.class, others);
  }

  @Test
  void aHandlerIsMadeWithItsDependenciesAndToldOfTheCall() {
    Orders orders = busyOrders();
    assertThat(orders.byType(1, null)).isEqualTo("made o-1 byType[1, null]");
    assertThat(orders.plainValue().block()).isEqualTo("made o-1 plainValue[]");
    assertThatThrownBy(orders::wrongType).hasMessageContainingAll("Describe", "wrongType()", "int");
  }

  @Test
  void aHandlerMayBeABeanByTypeOrName() {
    Orders orders = busyOrders(Describe.class);
    context.getBean(Describe.class).prefix = "bean";
    assertThat(orders.byType(1, "x")).startsWith("bean o-1");
    assertThat(orders.byName().block()).isEqualTo("fallback");
  }
}
