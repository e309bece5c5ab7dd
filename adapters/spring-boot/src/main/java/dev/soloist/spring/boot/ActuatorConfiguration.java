package dev.soloist.spring.boot;

import dev.soloist.Locker;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The endpoint, and the health indicator in the form that each line of Boot expects. */
@Configuration(proxyBeanMethods = false)
final class ActuatorConfiguration {
  private static final String INDICATOR = "soloistHealthIndicator";

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
  static final class Listing {
    @Bean
    @ConditionalOnAvailableEndpoint
    SoloistEndpoint soloistEndpoint(Locker locker) {
      return new SoloistEndpoint(locker.admin());
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator
          .class)
  static final class HealthOnBoot3 {
    @Bean(INDICATOR)
    @ConditionalOnMissingBean(name = INDICATOR)
    @org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator(
        "soloist")
    org.springframework.boot.actuate.health.HealthIndicator soloistHealthIndicator(Locker locker) {
      return () -> {
        StoreHealth health = StoreHealth.of(locker);
        return org.springframework.boot.actuate.health.Health.status(health.status())
            .withDetails(health.details())
            .build();
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(HealthIndicator.class)
  static final class HealthOnBoot4 {
    @Bean(INDICATOR)
    @ConditionalOnMissingBean(name = INDICATOR)
    @ConditionalOnEnabledHealthIndicator("soloist")
    HealthIndicator soloistHealthIndicator(Locker locker) {
      return () -> {
        StoreHealth health = StoreHealth.of(locker);
        return Health.status(health.status()).withDetails(health.details()).build();
      };
    }
  }
}
