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

  boolean hasTicks() {
    return schedules().stream().anyMatch(ScheduledMethod::hasTicks);
  }

  private static boolean hasTicks(Scheduled schedule) {
    return !schedule.cron().isBlank()
        || schedule.fixedRate() >= 0
        || !schedule.fixedRateString().isBlank();
  }

  boolean hasOneShot() {
    return schedules().stream().anyMatch(ScheduledMethod::isOneShot);
  }

  boolean recurs() {
    return !schedules().stream().allMatch(ScheduledMethod::isOneShot);
  }

  private static boolean isOneShot(Scheduled schedule) {
    return !hasTicks(schedule)
        && schedule.fixedDelay() < 0
        && schedule.fixedDelayString().isBlank();
  }

  /** Returns the name in ShedLock's annotation, with its placeholders. */
  Optional<String> lockName() {
    return ofSchedulerLock("name");
  }

  Optional<String> lockAtLeastFor() {
    return ofSchedulerLock("lockAtLeastFor");
  }

  private Optional<String> ofSchedulerLock(String attribute) {
    return MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
        .get(SCHEDULER_LOCK)
        .getValue(attribute, String.class);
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
