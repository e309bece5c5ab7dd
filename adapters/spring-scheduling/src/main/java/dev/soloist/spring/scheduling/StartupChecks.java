package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNull;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.config.ScheduledTaskHolder;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Stops an application in which a job is believed to be guarded, and is not. */
final class StartupChecks {
  private static final Logger LOG = System.getLogger(SingletonTaskScheduler.class.getName());

  private StartupChecks() {}

  /** Refuses each {@link SingletonJob} that can have no effect. Runs before any task does. */
  static void checkAnnotations(ApplicationContext context) {
    boolean scheduling =
        context.getBeanNamesForType(ScheduledAnnotationBeanPostProcessor.class, false, false).length
            > 0;
    for (String bean : context.getBeanNamesForType(Object.class, true, false)) {
      for (ScheduledMethod method : markedMethods(context, bean)) {
        String problem =
            scheduling ? problemOf(method) : "scheduling is off; add @EnableScheduling";
        if (problem != null) {
          throw new IllegalStateException(
              "@SingletonJob on " + method + " has no effect: " + problem);
        }
      }
    }
  }

  private static List<ScheduledMethod> markedMethods(ApplicationContext context, String bean) {
    Class<?> exposed = context.getType(bean, false);
    if (exposed == null) {
      return List.of();
    }
    Class<?> type =
        Proxy.isProxyClass(exposed) && context.isSingleton(bean)
            ? AopProxyUtils.ultimateTargetClass(context.getBean(bean))
            : ClassUtils.getUserClass(exposed);
    if (!AnnotationUtils.isCandidateClass(type, SingletonJob.class)) {
      return List.of();
    }
    ReflectionUtils.MethodFilter marked =
        method -> AnnotatedElementUtils.hasAnnotation(method, SingletonJob.class);
    return MethodIntrospector.selectMethods(type, marked).stream()
        .map(method -> new ScheduledMethod(type, method))
        .toList();
  }

  private static @Nullable String problemOf(ScheduledMethod method) {
    SingletonJob settings = requireNonNull(method.settings());
    Set<Scheduled> schedules = method.schedules();
    if (schedules.isEmpty()) {
      return "the method is not @Scheduled; add that, or call it through JobGuard";
    }
    if (AnnotatedElementUtils.hasAnnotation(method.method(), EveryReplica.class)) {
      return "the method is also @EveryReplica; remove one of the two";
    }
    if (!settings.maxAttempts().isBlank()
        && schedules.stream().noneMatch(StartupChecks::hasTicks)) {
      return "maxAttempts needs a cron or a fixed rate; remove it";
    }
    if (!settings.onceWithin().isBlank()
        && schedules.stream().noneMatch(StartupChecks::isOneShot)) {
      return "onceWithin needs a schedule with only an initial delay; remove it";
    }
    return null;
  }

  private static boolean hasTicks(Scheduled schedule) {
    return !schedule.cron().isBlank()
        || schedule.fixedRate() >= 0
        || !schedule.fixedRateString().isBlank();
  }

  private static boolean isOneShot(Scheduled schedule) {
    return !hasTicks(schedule)
        && schedule.fixedDelay() < 0
        && schedule.fixedDelayString().isBlank();
  }

  /** Refuses a task that should be guarded, but went to a scheduler that does not guard it. */
  static void requireGuarded(ApplicationContext context, Predicate<Method> alsoGuard) {
    for (Runnable task : unguardedTasks(context)) {
      if (SpringInternals.unwrap(task) instanceof SingletonTask
          || isGuardedMethod(task, alsoGuard)) {
        throw new IllegalStateException(
            task
                + " would run on every replica, because its scheduler does not guard it. Either"
                + " @Scheduled(scheduler = ...) or a SchedulingConfigurer chose another one. Wrap"
                + " that one in a SingletonTaskScheduler, or use @EnableSingletonScheduling and"
                + " give the SchedulingConfigurer an @Order");
      }
    }
  }

  /** Names the unmarked methods that a {@link SingletonTaskScheduler} bean never saw. */
  static void warnOfUnguarded(ApplicationContext context) {
    for (Runnable task : unguardedTasks(context)) {
      if (isGuardedMethod(task, method -> true)) {
        LOG.log(
            Level.WARNING,
            task
                + " runs on every replica, because its scheduler is not a SingletonTaskScheduler."
                + " Wrap that scheduler too, or mark the method @EveryReplica");
      }
    }
  }

  private static boolean isGuardedMethod(Runnable task, Predicate<Method> alsoGuard) {
    return ScheduledMethod.behind(task).filter(method -> method.isGuarded(alsoGuard)).isPresent();
  }

  private static List<Runnable> unguardedTasks(ApplicationContext context) {
    List<Runnable> tasks = new ArrayList<>();
    for (ScheduledTaskHolder holder :
        context.getBeansOfType(ScheduledTaskHolder.class, false, false).values()) {
      for (ScheduledTask task : holder.getScheduledTasks()) {
        Object future = SpringInternals.future(task);
        if (future != null && !(future instanceof ChainedFuture)) {
          tasks.add(task.getTask().getRunnable());
        }
      }
    }
    return tasks;
  }
}
