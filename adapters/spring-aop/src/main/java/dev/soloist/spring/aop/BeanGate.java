package dev.soloist.spring.aop;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Set;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.support.AbstractBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.util.ClassUtils;

/**
 * Refuses a bean whose locked methods no proxy will cover, before anybody gets hold of it. It is
 * installed ahead of all post-processor beans, so that it also sees what those depend on.
 */
final class BeanGate implements BeanDefinitionRegistryPostProcessor, PriorityOrdered {
  private static final Set<String> LIFECYCLE = Set.of("PostConstruct", "PreDestroy");

  @Override
  public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
    AbstractBeanFactory beans = (AbstractBeanFactory) registry;
    beans.addBeanPostProcessor(
        new BeanPostProcessor() {
          @Override
          public Object postProcessBeforeInitialization(Object bean, String name) {
            return admit(beans, bean, name);
          }

          /** The product of a factory bean passes only here. */
          @Override
          public Object postProcessAfterInitialization(Object bean, String name) {
            return admit(beans, bean, name);
          }
        });
  }

  private static Object admit(AbstractBeanFactory beans, Object bean, String name) {
    Class<?> type = AopProxyUtils.ultimateTargetClass(bean);
    for (Method method : Annotations.lockedMethods(type)) {
      checkReachable(beans, name, type, method);
      if (beans.getBeanPostProcessors().stream().noneMatch(ProxyChecks.class::isInstance)) {
        throw LockedMethod.refusal(
            method,
            "bean '"
                + name
                + "' is made before Spring can proxy it, most likely because a post-processor"
                + " depends on it. Inject it there with @Lazy or an ObjectProvider",
            null);
      }
    }
    return bean;
  }

  /** Checks what can be told without an instance. */
  static void checkReachable(AbstractBeanFactory beans, String name, Class<?> type, Method method) {
    int barred = method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
    if (barred != 0) {
      throw LockedMethod.refusal(
          method,
          "a proxy cannot intercept a "
              + Modifier.toString(barred)
              + " method. Remove the modifier",
          null);
    }
    if (Modifier.isFinal(type.getModifiers())
        && ClassUtils.getAllInterfacesForClass(type).length == 0) {
      throw LockedMethod.refusal(
          method, "a proxy cannot extend a final class. Remove the modifier", null);
    }
    if (isCallback(beans, name, type, method)) {
      throw LockedMethod.refusal(
          method,
          "Spring calls init and destroy methods without the proxy. Use Locker.withLock in it",
          null);
    }
  }

  private static boolean isCallback(
      AbstractBeanFactory beans, String name, Class<?> type, Method method) {
    if (method.getParameterCount() > 0) {
      return false;
    }
    String called = method.getName();
    return Arrays.stream(method.getAnnotations())
            .anyMatch(each -> LIFECYCLE.contains(each.annotationType().getSimpleName()))
        || (InitializingBean.class.isAssignableFrom(type) && called.equals("afterPropertiesSet"))
        || (DisposableBean.class.isAssignableFrom(type) && called.equals("destroy"))
        || (((BeanDefinitionRegistry) beans).containsBeanDefinition(name)
            && (called.equals(beans.getMergedBeanDefinition(name).getInitMethodName())
                || called.equals(beans.getMergedBeanDefinition(name).getDestroyMethodName())));
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }
}
