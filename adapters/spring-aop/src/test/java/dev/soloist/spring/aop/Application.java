package dev.soloist.spring.aop;

import static org.awaitility.Awaitility.await;

import dev.soloist.Holder;
import dev.soloist.LockEvent;
import dev.soloist.Locker;
import dev.soloist.LockerBuilder;
import dev.soloist.MemoryLockStore;
import dev.soloist.spi.LockStore;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.springframework.aop.MethodBeforeAdvice;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;

/** A context with the annotations on, and another replica's locker on the same store. */
abstract class Application {
  final Clock clock = clock();
  final MemoryLockStore store = new MemoryLockStore(clock);
  final List<LockEvent> events = new CopyOnWriteArrayList<>();

  /** The threads on which the application asks for locks and gives them up. */
  final List<Thread> storeThreads = new CopyOnWriteArrayList<>();

  final LockerBuilder builder =
      Locker.builder(watched()).clock(clock).drainTimeout(Duration.ZERO).listener(events::add);
  final Locker other = Locker.builder(store).clock(clock).drainTimeout(Duration.ZERO).build();
  final Map<String, Object> properties = new HashMap<>();
  final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();

  @EnableDistributedLocks
  static class Enabled {}

  private LockStore watched() {
    ProxyFactory proxy = new ProxyFactory(store);
    proxy.addAdvice(
        (MethodBeforeAdvice)
            (method, arguments, target) -> {
              if (Set.of("acquire", "release").contains(method.getName())) {
                storeThreads.add(Thread.currentThread());
              }
            });
    return (LockStore) proxy.getProxy();
  }

  Clock clock() {
    return Clock.systemUTC();
  }

  final <T> T start(Class<T> bean, Class<?>... others) {
    refresh(bean, others);
    return context.getBean(bean);
  }

  final void refresh(Class<?> bean, Class<?>... others) {
    context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("t", properties));
    context.registerBean(Locker.class, builder::build);
    context.register(Enabled.class, bean);
    for (Class<?> each : others) {
      context.register(each);
    }
    context.refresh();
  }

  final List<Holder> holders(String key) {
    return store.inspect(key).holders();
  }

  final boolean isHeld(String key) {
    return !holders(key).isEmpty();
  }

  static void until(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(5)).atMost(Duration.ofSeconds(60)).until(condition);
  }

  @AfterEach
  final void stop() {
    context.close();
    other.close();
  }
}
