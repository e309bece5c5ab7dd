package dev.soloist.spring.scheduling;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;

/**
 * A bean's method, and what its annotations say.
 *
 * @param type the bean's class without proxies, which may inherit the method
 */
record ScheduledMethod(Class<?> type, Method method) {
  private static final String SCHEDULER_LOCK =
      "net.javacrumbs.shedlock.spring.annotation.SchedulerLock";

  @Nullable SingletonJob settings() {
    return AnnotatedElementUtils.findMergedAnnotation(method, SingletonJob.class);
  }

  Set<Scheduled> schedules() {
    return AnnotatedElementUtils.getMergedRepeatableAnnotations(
        method, Scheduled.class, Schedules.class);
  }

  /** Returns the name in ShedLock's annotation, with its placeholders. */
  Optional<String> lockName() {
    return MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
        .get(SCHEDULER_LOCK)
        .getValue("name", String.class);
  }

  boolean isMarked() {
    return isGuarded(other -> false);
  }

  boolean isGuarded(Predicate<Method> alsoGuard) {
    return settings() != null
        || (!isAnnotated(EveryReplica.class) && (lockName().isPresent() || alsoGuard.test(method)));
  }

  /** Returns whether the method or its class has the annotation. */
  boolean isAnnotated(Class<? extends Annotation> annotation) {
    return AnnotatedElementUtils.hasAnnotation(method, annotation)
        || AnnotatedElementUtils.hasAnnotation(type, annotation);
  }

  /** Returns the job's default name. */
  @Override
  public String toString() {
    return type.getName() + "." + method.getName();
  }
}
