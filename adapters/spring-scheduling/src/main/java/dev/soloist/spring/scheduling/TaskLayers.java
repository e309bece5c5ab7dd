package dev.soloist.spring.scheduling;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.config.Task;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.util.ReflectionUtils;

/**
 * Looks through what Spring, tracing agents and other libraries wrap around a task. None of them
 * offers a way to do that, so a wrapper is known by its shape: it has one field for a runnable.
 * {@link StartupChecks} stops the application if a wrapper of another shape hides a job.
 */
final class TaskLayers {
  private static final int MAX_DEPTH = 16;

  private TaskLayers() {}

  /** Returns the first layer that says what the task is, or else the innermost one. */
  static Runnable core(Runnable task) {
    return layers(task).reduce(task, (outer, inner) -> inner);
  }

  /** Returns whether the task came through a registrar. */
  static boolean isRegistered(Runnable task) {
    return layers(task).anyMatch(layer -> layer.getClass().getNestHost() == Task.class);
  }

  static boolean runsOnEveryReplica(Runnable layer) {
    return AnnotatedElementUtils.hasAnnotation(layer.getClass(), EveryReplica.class);
  }

  private static Stream<Runnable> layers(Runnable task) {
    List<Runnable> layers = new ArrayList<>();
    for (Runnable layer = task; layer != null && layers.size() < MAX_DEPTH; layer = inside(layer)) {
      layers.add(layer);
    }
    return layers.stream();
  }

  private static @Nullable Runnable inside(Runnable layer) {
    if (layer instanceof SingletonTask
        || layer instanceof ScheduledMethodRunnable
        || runsOnEveryReplica(layer)) {
      return null;
    }
    List<Field> fields = new ArrayList<>();
    ReflectionUtils.doWithFields(layer.getClass(), fields::add, TaskLayers::holdsAnyRunnable);
    return fields.size() == 1 && fields.get(0).trySetAccessible()
        ? (Runnable) ReflectionUtils.getField(fields.get(0), layer)
        : null;
  }

  private static boolean holdsAnyRunnable(Field field) {
    return !Modifier.isStatic(field.getModifiers())
        && field.getType().isInterface()
        && Runnable.class.isAssignableFrom(field.getType());
  }
}
