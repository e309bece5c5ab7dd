package dev.soloist.spring.boot;

import dev.soloist.LockTracer;
import dev.soloist.Locker;
import dev.soloist.micrometer.LockMeters;
import dev.soloist.micrometer.ObservationTracer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Meters and spans for the starter's locker. The registries are looked up as the beans are made,
 * which no order of auto-configurations can get wrong; without one, the bean is null.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(ObservationTracer.class)
final class TelemetryConfiguration {

  @Bean
  @ConditionalOnMissingBean
  @Nullable LockTracer soloistTracer(ObjectProvider<ObservationRegistry> registries) {
    ObservationRegistry registry = registries.getIfAvailable();
    return registry == null ? null : new ObservationTracer(registry);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({MeterRegistry.class, LockMeters.class})
  static final class Meters {
    @Bean
    @ConditionalOnMissingBean
    @Nullable LockMeters soloistMeters(ObjectProvider<MeterRegistry> registries) {
      MeterRegistry registry = registries.getIfAvailable();
      return registry == null ? null : new LockMeters(registry);
    }

    @Bean
    Watch soloistMetersWatch(ObjectProvider<LockMeters> meters, Locker locker) {
      return new Watch(meters.stream().toList(), locker);
    }
  }

  /** Depends on the locker, so that reading the store stops before the store closes. */
  record Watch(List<LockMeters> meters, Locker locker)
      implements SmartInitializingSingleton, DisposableBean {
    @Override
    public void afterSingletonsInstantiated() {
      meters.forEach(each -> each.watch(locker));
    }

    @Override
    public void destroy() {
      meters.forEach(LockMeters::close);
    }
  }
}
