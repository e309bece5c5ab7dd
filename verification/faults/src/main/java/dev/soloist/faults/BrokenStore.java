package dev.soloist.faults;

import static java.util.Objects.requireNonNull;

import dev.soloist.spi.AcquireRequest;
import dev.soloist.spi.AcquireResult;
import dev.soloist.spi.LockStore;
import dev.soloist.spi.RenewResult;
import dev.soloist.spi.Renewal;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Spoils a real store, to show that a run can fail. It claims no firing, gives every holder the
 * same token, and confirms renewals that it never makes.
 */
final class BrokenStore {
  private BrokenStore() {}

  static LockStore around(LockStore store) {
    return (LockStore)
        Proxy.newProxyInstance(
            LockStore.class.getClassLoader(),
            new Class<?>[] {LockStore.class},
            (proxy, method, arguments) -> {
              if (method.getName().equals("acquire")) {
                return acquire(store, (AcquireRequest) arguments[0]);
              }
              if (method.getName().equals("renew")) {
                return pretendToRenew((List<?>) arguments[0]);
              }
              try {
                return method.invoke(store, arguments);
              } catch (InvocationTargetException e) {
                throw requireNonNull(e.getCause());
              }
            });
  }

  private static AcquireResult acquire(LockStore store, AcquireRequest r) {
    AcquireResult result =
        store.acquire(
            new AcquireRequest(
                r.name(),
                r.holderId(),
                r.mode(),
                r.owner(),
                r.lease(),
                r.minHold(),
                r.waiting(),
                null));
    return result instanceof AcquireResult.Granted granted
        ? new AcquireResult.Granted(1, granted.validFor(), 1)
        : result;
  }

  private static RenewResult pretendToRenew(List<?> batch) {
    Map<String, Duration> validFor = new HashMap<>();
    for (Object entry : batch) {
      validFor.put(((Renewal) entry).holderId(), Duration.ofNanos(Terms.LEASE));
    }
    return new RenewResult(validFor, Set.of());
  }
}
