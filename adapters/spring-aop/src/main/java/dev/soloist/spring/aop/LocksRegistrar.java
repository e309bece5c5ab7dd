package dev.soloist.spring.aop;

import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.type.AnnotationMetadata;

/** Registers the advisor and the checks. None of them depends on an application's bean. */
final class LocksRegistrar implements ImportBeanDefinitionRegistrar {

  @Override
  public void registerBeanDefinitions(AnnotationMetadata source, BeanDefinitionRegistry registry) {
    AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
    if (source.getAnnotations().get(EnableDistributedLocks.class).getBoolean("proxyTargetClass")) {
      AopConfigUtils.forceAutoProxyCreatorToUseClassProxying(registry);
    }
    register(registry, LockAdvisor.class);
    register(registry, BeanGate.class);
    register(registry, ProxyChecks.class);
  }

  private static void register(BeanDefinitionRegistry registry, Class<?> type) {
    if (!registry.containsBeanDefinition(type.getName())) {
      RootBeanDefinition definition = new RootBeanDefinition(type);
      definition.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
      definition.setLazyInit(false);
      registry.registerBeanDefinition(type.getName(), definition);
    }
  }
}
