package dev.soloist.spring.boot;

import dev.soloist.Locker;
import dev.soloist.spring.boot.SoloistProperties.Mode;
import dev.soloist.spring.scheduling.DynamicJobs;
import dev.soloist.spring.scheduling.LeaderElections;
import dev.soloist.spring.scheduling.SingletonSchedulingConfigurer;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.SearchStrategy;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;

/**
 * Guards Spring's scheduled tasks. Turning scheduling on stays the application's choice, since that
 * also starts every other {@code @Scheduled} method.
 */
@Configuration(proxyBeanMethods = false)
final class SchedulingConfiguration {
  private static final String CONFIGURER = "soloistSchedulingConfigurer";

  @Bean(CONFIGURER)
  SingletonSchedulingConfigurer soloistSchedulingConfigurer(Locker locker, PropertyReader reader) {
    boolean all = reader.properties().scheduling().mode() == Mode.ALL;
    return new SingletonSchedulingConfigurer(locker, method -> all);
  }

  /** Leaders need no scheduling, but an instance that runs no jobs does not lead either. */
  @Bean
  @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
  LeaderElections soloistLeaderElections(Locker locker, PropertyReader reader) {
    LeaderElections leaders = new LeaderElections(locker);
    leaders.setAutoStartup(reader.properties().scheduling().mode() != Mode.OFF);
    return leaders;
  }

  /** Lazy, since its existence tells {@link JobSettings} that further jobs may come. */
  @Bean
  @Lazy
  @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
  DynamicJobs soloistDynamicJobs(Locker locker, PropertyReader reader) {
    return new DynamicJobs(locker, reader.properties().scheduling().mode() != Mode.OFF);
  }

  @Bean
  static PlainSchedulers soloistPlainSchedulers() {
    return new PlainSchedulers();
  }

  /** An instance that runs no jobs has no configurer, which would refuse their annotations. */
  @Bean
  static BeanDefinitionRegistryPostProcessor soloistSchedulingSwitch(Environment environment) {
    return registry -> {
      boolean scheduling = isSchedulingOn((ListableBeanFactory) registry);
      if (mode(environment) != Mode.OFF && (scheduling || !OffSwitch.isOff(environment))) {
        return;
      }
      if (scheduling) {
        throw new SetupException(
            "soloist.scheduling.mode is off, but scheduling is on, so jobs would run unguarded.",
            "Remove the property, or leave out @EnableScheduling where it is set.");
      }
      // An application that was processed ahead of time in this mode has none.
      if (registry.containsBeanDefinition(CONFIGURER)) {
        registry.removeBeanDefinition(CONFIGURER);
      }
    };
  }

  /** By type, since the bean's name differs between Spring 6 and 7. */
  private static boolean isSchedulingOn(ListableBeanFactory beans) {
    return beans.getBeanNamesForType(ScheduledAnnotationBeanPostProcessor.class, true, false).length
        > 0;
  }

  /** The other properties are read later, when tests have added their dynamic ones. */
  private static Mode mode(Environment environment) {
    return PropertyReader.bind(
            environment,
            "soloist.scheduling",
            SoloistProperties.Scheduling.class,
            BindHandler.DEFAULT)
        .mode();
  }
}
