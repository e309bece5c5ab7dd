package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNull;

import dev.soloist.spi.Settings;
import dev.soloist.spring.scheduling.JobBeans.BeanMethod;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTask;

/** Stops an application in which a job is believed to be guarded, and is not. */
final class StartupChecks {
  private final ListableBeanFactory factory;
  private final JobBeans beans;
  private final Predicate<ScheduledMethod> mustGuard;

  StartupChecks(ListableBeanFactory factory, JobBeans beans, Predicate<ScheduledMethod> mustGuard) {
    this.factory = factory;
    this.beans = beans;
    this.mustGuard = mustGuard;
  }

  /** Refuses each {@link SingletonJob} that can have no effect. */
  void checkAnnotations() {
    boolean scheduling = !processors().isEmpty();
    for (BeanMethod declared : beans.methods()) {
      ScheduledMethod method = declared.method();
      if (method.settings() != null) {
        String problem =
            scheduling ? problemOf(method) : "scheduling is off; add @EnableScheduling";
        if (problem != null) {
          throw new IllegalStateException(
              "@SingletonJob on " + method + " has no effect: " + problem);
        }
      }
    }
  }

  private static @Nullable String problemOf(ScheduledMethod method) {
    SingletonJob settings = requireNonNull(method.settings());
    if (method.schedules().isEmpty()) {
      return "the method is not @Scheduled; add that, or call it through JobGuard";
    }
    if (AnnotatedElementUtils.hasAnnotation(method.method(), EveryReplica.class)) {
      return "the method is also @EveryReplica; remove one of the two";
    }
    if (!settings.maxAttempts().isBlank() && !method.hasTicks()) {
      return "maxAttempts needs a cron or a fixed rate; remove it";
    }
    if (!settings.onceWithin().isBlank() && !method.hasOneShot()) {
      return "onceWithin needs a schedule with only an initial delay; remove it";
    }
    return null;
  }

  /** A configurer that came later could replace the guard. */
  void requireLast(String configurer) {
    List<String> names = List.of(factory.getBeanNamesForType(SchedulingConfigurer.class));
    for (String later : names.subList(names.indexOf(configurer) + 1, names.size())) {
      if (!(factory.getBean(later) instanceof Ordered ordered)
          || ordered.getOrder() == Ordered.LOWEST_PRECEDENCE) {
        throw new IllegalStateException(
            "The SchedulingConfigurer "
                + Settings.quote(later)
                + " was registered so late that it could lead jobs past their guard. Declare it as"
                + " a bean, or have it implement Ordered");
      }
    }
  }

  /**
   * Shows that the guard will recognise each task of a method that must be guarded: either every
   * task that Spring made of an annotation is recognised, or all of those methods' tasks are.
   *
   * @return the methods to guard that have fewer tasks than beans now, such as a cron that is off
   */
  List<BeanMethod> requireGuardable() {
    List<ScheduledMethod> found = new ArrayList<>();
    Runnable hidden = null;
    for (ScheduledAnnotationBeanPostProcessor processor : processors()) {
      for (ScheduledTask scheduled : processor.getScheduledTasks()) {
        Runnable task = scheduled.getTask().getRunnable();
        ScheduledMethod method = MethodTask.behind(task).map(MethodTask::method).orElse(null);
        if (method == null) {
          hidden = task;
        } else {
          found.add(method);
          requireNotYetUnguarded(scheduled, method);
        }
      }
    }
    List<BeanMethod> idle = new ArrayList<>();
    for (BeanMethod declared : beans.methods()) {
      ScheduledMethod method = declared.method();
      if (mustGuard.test(method)) {
        long beanCount = beans.countBeansWith(method);
        int tasks = Collections.frequency(found, method);
        if (hidden != null && tasks < beanCount * countEnabledSchedules(method)) {
          throw hiddenIn(hidden, method);
        }
        if (tasks < beanCount) {
          idle.add(declared);
        }
      }
    }
    return idle;
  }

  /** The same for a bean that is created later, and whose tasks are scheduled at once. */
  void requireNoJobBehind(Runnable unrecognised) {
    for (BeanMethod declared : beans.methods()) {
      if (beans.isBeingCreated(declared.bean()) && mustGuard.test(declared.method())) {
        throw hiddenIn(unrecognised, declared.method());
      }
    }
  }

  private void requireNotYetUnguarded(ScheduledTask task, ScheduledMethod method) {
    Object future = SpringInternals.future(task);
    if (future != null && !(future instanceof ChainedFuture) && mustGuard.test(method)) {
      throw new IllegalStateException(
          method
              + " would run on every replica, because a SchedulingConfigurer had it scheduled"
              + " before its guard was in place. Do not create beans or schedule the registrar's"
              + " tasks in configureTasks");
    }
  }

  private long countEnabledSchedules(ScheduledMethod method) {
    return method.schedules().stream()
        .filter(schedule -> !beans.resolve(schedule.cron()).equals(Scheduled.CRON_DISABLED))
        .count();
  }

  private static IllegalStateException hiddenIn(Runnable task, ScheduledMethod method) {
    return new IllegalStateException(
        method
            + " would run on every replica, because its task cannot be told from others: "
            + TaskLayers.core(task).getClass().getName()
            + " hides what it runs. Turn off what wraps scheduled tasks in that class, such as an"
            + " agent's instrumentation of Spring scheduling");
  }

  private Collection<ScheduledAnnotationBeanPostProcessor> processors() {
    return factory
        .getBeansOfType(ScheduledAnnotationBeanPostProcessor.class, false, false)
        .values();
  }
}
