package dev.soloist;

import dev.soloist.spi.LockStore;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;

/** One replica's link to a store, on which a test can count and disturb calls by method name. */
final class ScriptedStore {
  private final LockStore real;
  private final Map<String, Function<Supplier<Object>, Object>> scripts = new ConcurrentHashMap<>();
  private final Map<String, AtomicInteger> calls = new ConcurrentHashMap<>();

  ScriptedStore(LockStore real) {
    this.real = real;
  }

  LockStore store() {
    return (LockStore)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {LockStore.class},
            (proxy, method, args) -> {
              calls
                  .computeIfAbsent(method.getName(), name -> new AtomicInteger())
                  .incrementAndGet();
              Supplier<Object> call =
                  () -> {
                    try {
                      return method.invoke(real, args);
                    } catch (InvocationTargetException e) {
                      throw (RuntimeException) e.getCause();
                    } catch (IllegalAccessException e) {
                      throw new LinkageError(method.getName(), e);
                    }
                  };
              return scripts.getOrDefault(method.getName(), Supplier::get).apply(call);
            });
  }

  void on(String method, Function<Supplier<Object>, Object> script) {
    scripts.put(method, script);
  }

  void refuse(String... methods) {
    for (String method : methods) {
      on(
          method,
          call -> {
            throw LockStoreException.refused("connection refused", null);
          });
    }
  }

  void loseReplies(String method, int count) {
    AtomicInteger left = new AtomicInteger(count);
    on(
        method,
        call -> {
          Object reply = call.get();
          if (left.getAndDecrement() > 0) {
            throw new LockStoreException("read timed out", null);
          }
          return reply;
        });
  }

  void heal() {
    scripts.clear();
  }

  int calls(String method) {
    return calls.getOrDefault(method, new AtomicInteger()).get();
  }
}
