package dev.soloist.spring.aop;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;

/**
 * Makes sure that each locked method is behind the advisor, in the right place. Being {@link
 * Ordered}, it is installed in one step with Spring's proxy creator, and runs after it.
 */
final class ProxyChecks implements BeanPostProcessor, Ordered, SmartInitializingSingleton {
  private final DefaultListableBeanFactory beans;
  private final SelfCalls selfCalls = new SelfCalls();

  ProxyChecks(ConfigurableApplicationContext context) {
    this.beans = (DefaultListableBeanFactory) context.getBeanFactory();
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    // In a circular reference the proxy was handed out early, and this is its bare target.
    Object exposed =
        lockedMethods(bean).isEmpty()
                || bean instanceof Advised
                || !beans.isSingletonCurrentlyInCreation(name)
            ? bean
            : earlyReference(bean, name);
    check(exposed, name);
    return bean;
  }

  private Object earlyReference(Object bean, String name) {
    Object early = beans.getSingleton(name);
    return early instanceof Advised ? early : bean;
  }

  /** Covers singletons that no post-processor saw, and beans that do not exist yet. */
  @Override
  public void afterSingletonsInstantiated() {
    for (String name : beans.getSingletonNames()) {
      Object bean = beans.getSingleton(name);
      if (bean != null) {
        check(bean, name);
        checkFutures(bean);
      }
    }
    for (String name : beans.getBeanDefinitionNames()) {
      Class<?> type =
          beans.getBeanDefinition(name).isAbstract() ? null : beans.getType(name, false);
      if (type != null && (!beans.containsSingleton(name) || beans.isFactoryBean(name))) {
        for (Method method : Annotations.lockedMethods(type)) {
          BeanGate.checkReachable(beans, name, type, method);
          advisor().annotations.read(method);
        }
      }
    }
    advisor().annotations.resolveHandlers();
  }

  /** A scoped proxy only forwards, to beans that are checked as they are made. */
  private static Set<Method> lockedMethods(Object bean) {
    return bean instanceof ScopedObject
        ? Set.of()
        : Annotations.lockedMethods(AopProxyUtils.ultimateTargetClass(bean));
  }

  private void check(Object bean, String name) {
    Set<Method> methods = lockedMethods(bean);
    if (methods.isEmpty() || (!(bean instanceof Advised) && isMock(bean))) {
      return;
    }
    LockAdvisor lock = advisor();
    if (bean instanceof Advised proxy && !proxy.isFrozen()) {
      moveOutsideTransactions(proxy, lock);
    }
    for (Method method : methods) {
      lock.annotations.read(method);
      AdviceChain chain = AdviceChain.of(bean, method);
      require(
          chain.advisors().contains(lock),
          method,
          "bean '"
              + name
              + "' has no locking proxy. Let Spring make it from a bean definition, after the"
              + " post-processors");
      require(
          exposes(bean, method),
          method,
          AopUtils.isJdkDynamicProxy(bean)
              ? "its bean is proxied by interfaces, none of which has it. Add it to one, or use"
                  + " @EnableDistributedLocks(proxyTargetClass = true)"
              : "the proxy cannot override it. Make it public");
      require(
          !chain.before(lock).isTransactional(),
          method,
          "an outer proxy would commit its transaction after the release. Use one proxy for both");
      require(
          !chain.after(lock).isAsync(),
          method,
          "an inner proxy would start its @Async work after the release. Remove the order from"
              + " @EnableAsync");
    }
    selfCalls.warn(ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean)), methods);
  }

  /** Only a finished bean shows whether it has {@code @Async}, which may be added after this. */
  private void checkFutures(Object bean) {
    for (Method method : bean instanceof Advised ? lockedMethods(bean) : Set.<Method>of()) {
      require(
          Returns.of(method) != Returns.FUTURE || AdviceChain.of(bean, method).isAsync(),
          method,
          Returns.FUTURE_NEEDS_ASYNC);
    }
  }

  /** An application may give transactions any order, so no fixed order is always outside them. */
  private static void moveOutsideTransactions(Advised proxy, Advisor lock) {
    Advisor[] advisors = proxy.getAdvisors();
    for (int i = 0; i < proxy.indexOf(lock); i++) {
      if (Transactions.isAdvisor(advisors[i])) {
        proxy.removeAdvisor(lock);
        proxy.addAdvisor(i, lock);
      }
    }
  }

  private static boolean exposes(Object proxy, Method method) {
    Class<?> target = AopProxyUtils.ultimateTargetClass(proxy);
    if (AopUtils.isJdkDynamicProxy(proxy)) {
      return Arrays.stream(proxy.getClass().getInterfaces())
          .flatMap(type -> Arrays.stream(type.getMethods()))
          .anyMatch(
              each ->
                  each.equals(method)
                      || AopUtils.getMostSpecificMethod(each, target).equals(method));
    }
    return Arrays.stream(proxy.getClass().getDeclaredMethods())
        .anyMatch(
            each ->
                each.getName().equals(method.getName())
                    && Arrays.equals(each.getParameterTypes(), method.getParameterTypes()));
  }

  /** Spring's test support puts a mock in a bean's place without a proxy, and it does no work. */
  private static boolean isMock(Object bean) {
    try {
      Class<?> util =
          ClassUtils.forName(
              "org.mockito.internal.util.MockUtil", bean.getClass().getClassLoader());
      return util.getMethod("isMock", Object.class).invoke(null, bean).equals(true);
    } catch (ReflectiveOperationException e) {
      return false;
    }
  }

  private static void require(boolean condition, Method method, String otherwise) {
    if (!condition) {
      throw LockedMethod.refusal(method, otherwise, null);
    }
  }

  private LockAdvisor advisor() {
    return beans.getBean(LockAdvisor.class.getName(), LockAdvisor.class);
  }

  @Override
  public int getOrder() {
    return LOWEST_PRECEDENCE;
  }
}
