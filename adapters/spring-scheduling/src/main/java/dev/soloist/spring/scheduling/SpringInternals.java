package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.SpringVersion;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.scheduling.support.ScheduledTaskObservationContext;
import org.springframework.util.ReflectionUtils;

/**
 * What is read by name from Spring's private fields, which no public API offers. Nothing is
 * written. A field that has gone stops start-up, so a task never goes unguarded for that reason.
 */
final class SpringInternals {
  static final String SUBSCRIBER =
      "org.springframework.scheduling.annotation.ScheduledAnnotationReactiveSupport$SubscribingRunnable";

  private SpringInternals() {}

  static boolean isReactive(Runnable unwrapped) {
    return unwrapped.getClass().getName().equals(SUBSCRIBER);
  }

  static Object publisher(Runnable reactive) {
    return required(reactive, "publisher");
  }

  /** Returns a new context, which names the bean's class and the method. */
  static ScheduledTaskObservationContext observationContext(Runnable reactive) {
    return (ScheduledTaskObservationContext)
        ((Supplier<?>) required(reactive, "contextSupplier")).get();
  }

  /** A reactive method's bean is kept only by a lambda. */
  static Object bean(Runnable reactive) {
    Class<?> exposed = observationContext(reactive).getTargetClass();
    Object lambda = required(reactive, "contextSupplier");
    return Arrays.stream(lambda.getClass().getDeclaredFields())
        .map(captured -> required(lambda, captured.getName()))
        .filter(exposed::isInstance)
        .findFirst()
        .orElseThrow(() -> unsupported(reactive + " does not name its bean"));
  }

  static Supplier<?> observationRegistry(Runnable reactive) {
    return (Supplier<?>) required(reactive, "observationRegistrySupplier");
  }

  static @Nullable ZoneId zone(CronTrigger trigger) {
    return (ZoneId) read(trigger, "zoneId");
  }

  static @Nullable Object future(ScheduledTask task) {
    return read(task, "future");
  }

  /** Returns how long the scheduler was told to wait for its tasks when it is closed. */
  static Duration terminationWait(Object scheduler) {
    if (scheduler instanceof ExecutorConfigurationSupport) {
      return Duration.ofMillis((Long) required(scheduler, "awaitTerminationMillis"));
    }
    return scheduler instanceof SimpleAsyncTaskExecutor
        ? Duration.ofMillis((Long) required(scheduler, "taskTerminationTimeout"))
        : Duration.ZERO;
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
