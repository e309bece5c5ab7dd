package dev.soloist.spring.scheduling;

import java.lang.reflect.Method;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.util.ClassUtils;

/**
 * A task that calls a bean's method.
 *
 * @param bean the object that is called, which may be a proxy
 * @param called the method as that object exposes it
 * @param subscriber Spring's runnable, if the method returns a reactive type
 */
record MethodTask(Object bean, Method called, @Nullable Runnable subscriber) {

  /** Returns empty also for a task that already has its guard. */
  static Optional<MethodTask> behind(Runnable task) {
    Runnable core = TaskLayers.core(task);
    if (SpringInternals.isReactive(core)) {
      Method called = SpringInternals.observationContext(core).getMethod();
      return Optional.of(new MethodTask(SpringInternals.bean(core), called, core));
    }
    return core instanceof ScheduledMethodRunnable plain && !TaskLayers.runsOnEveryReplica(core)
        ? Optional.of(new MethodTask(plain.getTarget(), plain.getMethod(), null))
        : Optional.empty();
  }

  ScheduledMethod method() {
    Class<?> type = ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean));
    // Behind an interface proxy, Spring holds the interface's method, which lacks the annotations.
    return new ScheduledMethod(type, AopUtils.getMostSpecificMethod(called, type));
  }
}
