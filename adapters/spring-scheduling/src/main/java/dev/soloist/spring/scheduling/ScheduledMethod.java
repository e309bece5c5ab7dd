package dev.soloist.spring.scheduling;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.util.ClassUtils;

/**
 * A bean's method as a task, and what its annotations say.
 *
 * @param type the bean's class without proxies, which may inherit the method
 */
record ScheduledMethod(Class<?> type, Method method) {
  private static final String SCHEDULER_LOCK =
      "net.javacrumbs.shedlock.spring.annotation.SchedulerLock";

  static Optional<ScheduledMethod> behind(Runnable task) {
    Runnable inner = SpringInternals.unwrap(task);
    if (!(inner instanceof ScheduledMethodRunnable) && !SpringInternals.isReactive(inner)) {
      return Optional.empty();
    }
    Method called = SpringInternals.observationContext(inner).getMethod();
    Class<?> type = ClassUtils.getUserClass(SpringInternals.beanClass(inner));
    // Behind an interface proxy, Spring holds the interface's method, which lacks the annotations.
    return Optional.of(new ScheduledMethod(type, AopUtils.getMostSpecificMethod(called, type)));
  }

  @Nullable SingletonJob settings() {
    return AnnotatedElementUtils.findMergedAnnotation(method, SingletonJob.class);
  }

  Set<Scheduled> schedules() {
    return AnnotatedElementUtils.getMergedRepeatableAnnotations(
        method, Scheduled.class, Schedules.class);
  }

  boolean isGuarded(Predicate<Method> alsoGuard) {
    if (settings() != null) {
      return true;
    }
    return !isAnnotated(EveryReplica.class)
        && (MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .isPresent(SCHEDULER_LOCK)
            || alsoGuard.test(method));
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
