package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.core.SpringVersion;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.scheduling.support.ScheduledTaskObservationContext;
import org.springframework.util.ReflectionUtils;

/**
 * Everything that is read from Spring's private fields, which no public API offers. Nothing is
 * written. A field that has gone stops start-up, so a task never goes unguarded for that reason.
 */
final class SpringInternals {
  private static final String OUTCOME_TRACKER =
      "org.springframework.scheduling.config.Task$OutcomeTrackingRunnable";
  private static final String SUBSCRIBER =
      "org.springframework.scheduling.annotation.ScheduledAnnotationReactiveSupport$SubscribingRunnable";

  private SpringInternals() {}

  /** Returns whether the task came through a {@link ScheduledTaskRegistrar}. */
  static boolean isRegistered(Runnable task) {
    return task.getClass().getName().equals(OUTCOME_TRACKER);
  }

  static Runnable unwrap(Runnable task) {
    Runnable inner = task;
    while (isRegistered(inner)) {
      inner = (Runnable) required(inner, "runnable");
    }
    return inner;
  }

  static boolean isReactive(Runnable unwrapped) {
    return unwrapped.getClass().getName().equals(SUBSCRIBER);
  }

  static Object publisher(Runnable reactive) {
    return required(reactive, "publisher");
  }

  /** Returns a new context, which names the bean's class and the method. */
  static ScheduledTaskObservationContext observationContext(Runnable methodRunnable) {
    return methodRunnable instanceof ScheduledMethodRunnable plain
        ? new ScheduledTaskObservationContext(plain.getTarget(), plain.getMethod())
        : (ScheduledTaskObservationContext)
            ((Supplier<?>) required(methodRunnable, "contextSupplier")).get();
  }

  /** Returns the class of the bean whose method this calls, behind any proxy. */
  static Class<?> beanClass(Runnable methodRunnable) {
    if (methodRunnable instanceof ScheduledMethodRunnable plain) {
      return AopProxyUtils.ultimateTargetClass(plain.getTarget());
    }
    // A reactive method's bean is kept only by a lambda, and the context names the proxy's class.
    Class<?> exposed = observationContext(methodRunnable).getTargetClass();
    Object lambda = required(methodRunnable, "contextSupplier");
    return Arrays.stream(lambda.getClass().getDeclaredFields())
        .map(captured -> required(lambda, captured.getName()))
        .filter(exposed::isInstance)
        .findFirst()
        .map(AopProxyUtils::ultimateTargetClass)
        .orElseThrow(() -> unsupported(methodRunnable + " does not name its bean"));
  }

  static Supplier<?> observationRegistry(Runnable reactive) {
    return (Supplier<?>) required(reactive, "observationRegistrySupplier");
  }

  static @Nullable Object zone(CronTrigger trigger) {
    return read(trigger, "zoneId");
  }

  static @Nullable Object future(ScheduledTask task) {
    return read(task, "future");
  }

  private static IllegalStateException unsupported(String detail) {
    return new IllegalStateException(
        "This Soloist does not support Spring "
            + SpringVersion.getVersion()
            + " ("
            + detail
            + "); upgrade Soloist");
  }

  private static Object required(Object owner, String name) {
    return requireNonNull(read(owner, name), name);
  }

  private static @Nullable Object read(Object owner, String name) {
    Field field = ReflectionUtils.findField(owner.getClass(), name);
    if (field == null) {
      throw unsupported(owner.getClass().getName() + " has no field " + name);
    }
    ReflectionUtils.makeAccessible(field);
    return ReflectionUtils.getField(field, owner);
  }
}
