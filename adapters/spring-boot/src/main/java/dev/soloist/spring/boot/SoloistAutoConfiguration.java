package dev.soloist.spring.boot;

import dev.soloist.JobOptions;
import dev.soloist.Locker;
import dev.soloist.spring.aop.EnableDistributedLocks;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;

/**
 * Gives an application a {@link Locker}, the lock annotations, and a guard for each scheduler that
 * it uses. None of these depends on a store being configured: without one, start-up fails.
 *
 * <p>It comes after other auto-configurations, so that their beans win as the application's do.
 */
@AutoConfiguration
@AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
@EnableDistributedLocks
@Import({
  LockerConfiguration.class,
  OwnLockerTelemetry.class,
  SchedulingConfiguration.class,
  QuartzConfiguration.class,
  ShedLockConfiguration.class,
  JobRunrConfiguration.class,
  ActuatorConfiguration.class
})
public final class SoloistAutoConfiguration {
  static final System.Logger LOG = System.getLogger(SoloistAutoConfiguration.class.getName());

  SoloistAutoConfiguration() {}

  @Bean
  PropertyReader soloistPropertyReader(Environment environment, ListableBeanFactory beans) {
    return new PropertyReader(environment, beans);
  }

  @Bean
  static OffSwitch soloistOffSwitch(Environment environment, BeanFactory beans) {
    return new OffSwitch(environment, beans);
  }

  @Bean
  SchedulerDrains soloistSchedulerDrains(ApplicationContext context) {
    return new SchedulerDrains(context);
  }

  @Bean
  JobSettings soloistJobSettings(PropertyReader reader, ConfigurableListableBeanFactory beans) {
    return new JobSettings(reader.properties(), beans);
  }

  /** The adapter for Spring's scheduling finds this bean by its name. */
  @Bean(autowireCandidate = false)
  JobOptions soloistJobDefaults(JobSettings settings) {
    return settings.defaults();
  }
}
