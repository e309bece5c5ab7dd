package dev.soloist.faults;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;

/** Stands between an interface and its callers, whichever release the interface is of. */
interface Interceptor {
  /** The real method. */
  interface Call {
    @Nullable Object with(Object... arguments) throws Throwable;
  }

  @Nullable Object intercept(String method, Object[] arguments, Call real) throws Throwable;

  static <T> T around(Class<T> type, Object target, Interceptor interceptor) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, given) ->
                interceptor.intercept(
                    method.getName(),
                    given == null ? new Object[0] : given,
                    arguments -> {
                      try {
                        return method.invoke(target, arguments);
                      } catch (InvocationTargetException e) {
                        throw requireNonNull(e.getCause());
                      }
                    })));
  }
}
