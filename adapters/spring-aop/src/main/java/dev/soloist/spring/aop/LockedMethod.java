package dev.soloist.spring.aop;

import dev.soloist.LockBusyException;
import dev.soloist.LockOptions;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collections;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * What a method's annotation asks for.
 *
 * @param reader whether it takes a read lock
 * @param throwsOnLoss whether a lost lease fails the call
 */
record LockedMethod(
    Method method,
    KeyTemplate template,
    LockOptions options,
    boolean reader,
    boolean throwsOnLoss,
    Returns returns,
    Supplier<SkipHandler> skipHandler) {

  static IllegalStateException refusal(Method method, String why, @Nullable Throwable cause) {
    return new IllegalStateException("Cannot lock " + name(method) + ": " + why, cause);
  }

  static String name(Method method) {
    return ClassUtils.getQualifiedMethodName(method) + "()";
  }

  String key(@Nullable Object[] arguments) {
    try {
      return template.evaluate(arguments);
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(
          name(method) + " did not run, as its lock's key is unusable: " + e.getMessage(), e);
    }
  }

  @Nullable Object skip(LockBusyException busy, @Nullable Object[] arguments) throws Exception {
    SkipHandler handler = skipHandler.get();
    Object answer =
        handler.onSkip(
            new SkippedCall(busy, method, Collections.unmodifiableList(Arrays.asList(arguments))));
    Class<?> type = method.getReturnType();
    if (returns == Returns.VALUE
        && type != void.class
        && !ClassUtils.isAssignableValue(type, answer)) {
      throw new IllegalStateException(
          "%s returned %s for %s, which returns %s"
              .formatted(
                  handler.getClass().getName(),
                  ClassUtils.getDescriptiveType(answer),
                  name(method),
                  type.getName()),
          busy);
    }
    return answer;
  }
}
