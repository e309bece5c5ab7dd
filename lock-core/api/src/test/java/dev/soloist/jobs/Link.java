package dev.soloist.jobs;

import dev.soloist.LockStoreException;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RecordStore;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/** One replica's link to a store and its records, which notes each call and can disturb it. */
final class Link {
  private static final List<String> LOCAL =
      List.of(
          "toString",
          "close",
          "reportLossesTo",
          "expiresHolders",
          "clockPrecision",
          "watch",
          "batcher");

  final List<String> calls = new ArrayList<>();
  final Set<String> keysRead = new HashSet<>();
  final Set<String> keysWritten = new HashSet<>();
  BiFunction<String, Supplier<Object>, Object> script = (method, call) -> call.get();
  boolean hasRecords = true;
  boolean hasClock = true;

  LockStore to(LockStore real) {
    return proxy(LockStore.class, real);
  }

  void cut() {
    script =
        (method, call) -> {
          throw LockStoreException.refused("connection refused", null);
        };
  }

  /** Refuses the calls of these methods, and lets the others through. */
  void refuse(Set<String> methods, String message) {
    script =
        (method, call) -> {
          if (methods.contains(method)) {
            throw LockStoreException.refused(message, null);
          }
          return call.get();
        };
  }

  void heal() {
    script = (method, call) -> call.get();
  }

  private <T> T proxy(Class<T> type, T real) {
    return type.cast(
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, args) -> answer(real, method, args)));
  }

  private Object answer(Object real, Method method, Object[] args) {
    String name = method.getName();
    if (name.equals("records")) {
      return ((LockStore) real)
          .records()
          .filter(records -> hasRecords)
          .map(records -> proxy(RecordStore.class, records));
    }
    if (LOCAL.contains(name)) {
      return invoke(real, method, args);
    }
    calls.add(name);
    if (name.equals("read")) {
      keysRead.add((String) args[0]);
    } else if (name.equals("write")) {
      keysWritten.add(((RecordStore.Write) args[0]).key());
    }
    Object reply = script.apply(name, () -> invoke(real, method, args));
    return name.equals("ping") && !hasClock ? Optional.empty() : reply;
  }

  private static Object invoke(Object real, Method method, Object[] args) {
    try {
      return method.invoke(real, args);
    } catch (InvocationTargetException e) {
      throw (RuntimeException) e.getCause();
    } catch (IllegalAccessException e) {
      throw new LinkageError(method.getName(), e);
    }
  }
}
