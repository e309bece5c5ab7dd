package dev.soloist.spring.boot;

import dev.soloist.LockObservers;
import dev.soloist.LockTracer;
import dev.soloist.Locker;
import dev.soloist.micrometer.LockMeters;
import dev.soloist.micrometer.ObservationTracer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.lang.System.Logger.Level;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Gives the application's own locker the meters and the spans that it does not have yet. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(ObservationTracer.class)
@ConditionalOnMissingBean(name = LockerConfiguration.LOCKER)
final class OwnLockerTelemetry {
  @Bean
  SmartInitializingSingleton soloistOwnLockerSpans(
      Locker locker,
      ObjectProvider<LockTracer> tracers,
      ObjectProvider<ObservationRegistry> registries) {
    return () -> {
      LockObservers observers = locker.observers().orElse(null);
      if (observers == null) {
        SoloistAutoConfiguration.LOG.log(
            Level.WARNING,
            "The starter cannot add meters and spans to the application's Locker bean. If that"
                + " wraps another locker, have it pass observers() on");
      } else if (observers.tracer().isEmpty()) {
        registries.ifUnique(registry -> observers.setTracer(new ObservationTracer(registry)));
        tracers.ifUnique(observers::setTracer);
      }
    };
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({MeterRegistry.class, LockMeters.class})
  @ConditionalOnMissingBean(name = LockerConfiguration.LOCKER)
  static final class Meters {
    @Bean
    TelemetryConfiguration.Watch soloistOwnLockerMeters(
        Locker locker,
        ObjectProvider<LockMeters> declared,
        ObjectProvider<MeterRegistry> registries) {
      LockObservers observers = locker.observers().orElse(null);
      MeterRegistry registry = registries.getIfUnique();
      // A second set of meters would count everything twice.
      if (observers == null
          || registry == null
          || observers.listeners().stream().anyMatch(LockMeters.class::isInstance)
          || registry.find("soloist.held").meter() != null) {
        return new TelemetryConfiguration.Watch(List.of(), locker);
      }
      LockMeters meters = declared.getIfUnique(() -> new LockMeters(registry));
      observers.addListener(meters);
      return new TelemetryConfiguration.Watch(List.of(meters), locker);
    }
  }
}
