package dev.soloist.spring.aop;

import java.lang.reflect.Array;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Answers in place of a method whose lock is busy. It is never asked about a failure of the store,
 * nor about a busy lock that the method itself met.
 */
@FunctionalInterface
public interface SkipHandler {

  /**
   * Returns what the caller gets, or throws it. For a method that returns a future, {@code Mono} or
   * {@code Flux}, return one of those, or the plain value, or null for none.
   */
  @Nullable Object onSkip(SkippedCall call) throws Exception;

  /** Throws {@link dev.soloist.LockBusyException}. */
  final class Throw implements SkipHandler {
    @Override
    public Object onSkip(SkippedCall call) {
      throw call.busy();
    }
  }

  /**
   * Returns zero, false, an empty optional, or else null. A future completes with that value, and a
   * {@code Mono} or {@code Flux} is empty.
   */
  final class ReturnDefault implements SkipHandler {
    private static final Map<Class<?>, Object> EMPTY =
        Map.of(
            Optional.class, Optional.empty(),
            OptionalInt.class, OptionalInt.empty(),
            OptionalLong.class, OptionalLong.empty(),
            OptionalDouble.class, OptionalDouble.empty());

    @Override
    public @Nullable Object onSkip(SkippedCall call) {
      Class<?> type = Returns.valueType(call.method());
      return type.isPrimitive() && type != void.class
          ? Array.get(Array.newInstance(type, 1), 0)
          : EMPTY.get(type);
    }
  }
}
