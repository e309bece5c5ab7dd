package dev.soloist.spring.scheduling;

import dev.soloist.Locker;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Lazy;

/** What {@link EnableSingletonScheduling} imports. */
@Configuration(proxyBeanMethods = false)
final class SingletonSchedulingConfiguration {
  @Bean
  SingletonSchedulingConfigurer soloistSingletonJobConfigurer(Locker locker) {
    return new SingletonSchedulingConfigurer(locker, method -> false);
  }

  @Bean
  LeaderElections soloistLeaders(Locker locker) {
    return new LeaderElections(locker);
  }

  @Bean
  @Lazy
  @Fallback
  DynamicJobs soloistSingletonDynamicJobs(Locker locker) {
    return new DynamicJobs(locker, true);
  }
}
