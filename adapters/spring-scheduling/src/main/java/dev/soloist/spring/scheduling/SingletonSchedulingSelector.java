package dev.soloist.spring.scheduling;

import dev.soloist.Locker;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.DeferredImportSelector;
import org.springframework.core.type.AnnotationMetadata;

/**
 * Registers the configurer after the application's own beans. Configurers of equal order run in
 * that sequence, so ours wraps a scheduler that the application's configurer sets.
 */
final class SingletonSchedulingSelector implements DeferredImportSelector {

  @Override
  public String[] selectImports(AnnotationMetadata importingClass) {
    return new String[] {Beans.class.getName()};
  }

  @Configuration(proxyBeanMethods = false)
  static final class Beans {
    @Bean
    SingletonSchedulingConfigurer soloistSingletonJobConfigurer(Locker locker) {
      return new SingletonSchedulingConfigurer(locker, method -> false);
    }
  }
}
