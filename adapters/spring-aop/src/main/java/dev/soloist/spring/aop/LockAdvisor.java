package dev.soloist.spring.aop;

import static java.util.Objects.requireNonNull;

import dev.soloist.Locker;
import java.lang.reflect.Method;
import java.util.function.Supplier;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.util.function.SingletonSupplier;

/**
 * Intercepts annotated methods. It looks its collaborators up late, since Spring leaves an advisor
 * off every bean that is made while the advisor itself is being made.
 */
final class LockAdvisor implements PointcutAdvisor, Ordered, SmartInitializingSingleton {
  /** Inside method security; outside transactions and caching, and aspects without an order. */
  private static final int ORDER = Ordered.LOWEST_PRECEDENCE - 1000;

  private static final Pointcut ANNOTATED =
      new StaticMethodMatcherPointcut() {
        @Override
        public boolean matches(Method method, Class<?> type) {
          return Annotations.isLocked(AopUtils.getMostSpecificMethod(method, type));
        }
      };

  final Annotations annotations;
  private final Supplier<Locker> locker;
  private final AsyncHold.Threads threads;
  private final MethodInterceptor interceptor = this::invoke;

  LockAdvisor(ConfigurableApplicationContext context) {
    ConfigurableListableBeanFactory beans = context.getBeanFactory();
    annotations = new Annotations(beans, context.getEnvironment());
    threads = new AsyncHold.Threads(beans);
    locker =
        SingletonSupplier.of(
            () -> {
              try {
                return beans.getBean(Locker.class);
              } catch (NoSuchBeanDefinitionException e) {
                throw new IllegalStateException(
                    "@EnableDistributedLocks needs one Locker bean, or a primary one. Declare it"
                        + " with Locker.open(url).",
                    e);
              }
            });
  }

  private @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
    Object target = invocation.getThis();
    Method method =
        AopUtils.getMostSpecificMethod(
            invocation.getMethod(), target == null ? null : AopUtils.getTargetClass(target));
    LockedMethod locked = annotations.read(method);
    Call call = new Call(requireNonNull(locker.get()), locked, (ProxyMethodInvocation) invocation);
    return switch (locked.returns()) {
      case VALUE -> BlockingCalls.value(call);
      case FUTURE -> {
        if (!call.isAsync()) {
          throw LockedMethod.refusal(method, Returns.FUTURE_NEEDS_ASYNC, null);
        }
        yield BlockingCalls.future(call);
      }
      case STAGE -> call.isAsync() ? BlockingCalls.future(call) : StageCalls.stage(call, threads);
      case MONO, SUSPEND -> ReactorCalls.mono(call, threads);
      case FLUX -> ReactorCalls.flux(call, threads);
    };
  }

  @Override
  public void afterSingletonsInstantiated() {
    requireNonNull(locker.get());
  }

  @Override
  public Pointcut getPointcut() {
    return ANNOTATED;
  }

  @Override
  public Advice getAdvice() {
    return interceptor;
  }

  @Override
  public int getOrder() {
    return ORDER;
  }
}
