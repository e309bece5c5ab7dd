package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNull;

import dev.soloist.Election;
import dev.soloist.Lease;
import dev.soloist.Locker;
import dev.soloist.spi.Settings;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.List;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ReflectionUtils;

/**
 * A method marked {@link Leader}: finds and checks it, and makes it the task of an election.
 *
 * @param type the bean's class without proxies, which may inherit the method
 */
record LeaderMethod(String bean, Class<?> type, Method method) {
  private static final Duration BACK_OFF = Duration.ofSeconds(1);
  private static final Duration MAX_BACK_OFF = Duration.ofSeconds(30);

  static List<LeaderMethod> findAll(JobBeans beans) {
    return beans
        .methodsThat(each -> AnnotatedElementUtils.hasAnnotation(each.method(), Leader.class))
        .stream()
        .map(each -> new LeaderMethod(each.bean(), each.method().type(), each.method().method()))
        .toList();
  }

  String name(JobBeans beans) {
    return Settings.name("name", beans.require(settings().name()).strip());
  }

  /** Creates the bean if it is lazy. */
  Election.Builder candidacy(
      Locker locker, ConfigurableListableBeanFactory factory, JobBeans beans) {
    require(factory.isSingleton(bean), "its bean is no singleton; remove the bean's scope");
    checkSignature();
    Election.Builder candidacy = locker.election(name(beans)).task(task(factory.getBean(bean)));
    String lease = beans.require(settings().lease());
    if (!lease.isBlank()) {
      candidacy.lease(Settings.duration("lease", lease));
    }
    String first = beans.require(settings().backOff());
    String longest = beans.require(settings().maxBackOff());
    Duration pause = first.isBlank() ? BACK_OFF : Settings.duration("backOff", first);
    Duration limit = longest.isBlank() ? MAX_BACK_OFF : Settings.duration("maxBackOff", longest);
    // A default gives way to the value that was set.
    boolean crossed = pause.compareTo(limit) > 0;
    return candidacy.backOff(
        crossed && first.isBlank() ? limit : pause, crossed && longest.isBlank() ? pause : limit);
  }

  private Leader settings() {
    return requireNonNull(AnnotatedElementUtils.findMergedAnnotation(method, Leader.class));
  }

  private void checkSignature() {
    require(!Modifier.isStatic(method.getModifiers()), "it is static; make it an instance method");
    require(
        parameterCount() == 0
            || (parameterCount() == 1 && method.getParameterTypes()[0] == Lease.class),
        "it may take a Lease, and no other parameter");
    require(
        method.getReturnType() == void.class || KotlinDetector.isSuspendingFunction(method),
        "nothing would use or wait for its result; make it void, and block until the work ends");
    ScheduledMethod annotated = new ScheduledMethod(type, method);
    require(
        !annotated.isAnnotated(Async.class),
        "@Async would move it off the thread that a loss interrupts; remove @Async");
    require(
        annotated.schedules().isEmpty(),
        "@Scheduled would also run it on replicas that do not lead; remove one of the two");
  }

  private int parameterCount() {
    return method.getParameterCount() - (KotlinDetector.isSuspendingFunction(method) ? 1 : 0);
  }

  private Election.Task task(Object instance) {
    Method called = onProxy(instance);
    ReflectionUtils.makeAccessible(called);
    if (KotlinDetector.isSuspendingFunction(method)) {
      SuspendFunction function =
          SuspendFunction.of(instance, called)
              .orElseThrow(
                  () ->
                      new IllegalArgumentException(
                          "a suspend function needs the dependencies dev.soloist:soloist-kotlin"
                              + " and kotlinx-coroutines-reactor; add them"));
      return lease -> function.run(lease, arguments(lease));
    }
    return lease -> {
      try {
        called.invoke(instance, arguments(lease));
      } catch (InvocationTargetException e) {
        ReflectionUtils.rethrowException(e.getTargetException());
      }
    };
  }

  private Object[] arguments(Lease lease) {
    return parameterCount() == 0 ? new Object[0] : new Object[] {lease};
  }

  /** A method that a class proxy cannot override would run on the proxy's own, empty fields. */
  private Method onProxy(Object instance) {
    require(
        !AopUtils.isCglibProxy(instance)
            || (method.getModifiers() & (Modifier.FINAL | Modifier.PRIVATE)) == 0,
        "its bean's proxy cannot override it; make it neither final nor private");
    return MethodIntrospector.selectInvocableMethod(method, instance.getClass());
  }

  private static void require(boolean condition, String problem) {
    if (!condition) {
      throw new IllegalArgumentException(problem);
    }
  }

  @Override
  public String toString() {
    return type.getName() + "." + method.getName() + " of bean " + Settings.quote(bean);
  }
}
