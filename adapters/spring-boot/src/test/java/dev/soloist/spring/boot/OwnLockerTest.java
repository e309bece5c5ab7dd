package dev.soloist.spring.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.LockEvent;
import dev.soloist.Locker;
import dev.soloist.MemoryLockStore;
import dev.soloist.micrometer.LockMeters;
import dev.soloist.micrometer.ObservationTracer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;

/** However the application declares its locker, each lock is counted and traced once. */
class OwnLockerTest extends BootFixture {
  static class Registries {
    final AtomicInteger spans = new AtomicInteger();

    @Bean
    MeterRegistry meterRegistry() {
      return new SimpleMeterRegistry();
    }

    @Bean
    ObservationRegistry observationRegistry() {
      ObservationRegistry registry = ObservationRegistry.create();
      registry
          .observationConfig()
          .observationHandler(
              new ObservationHandler<>() {
                @Override
                public boolean supportsContext(Observation.Context context) {
                  return true;
                }

                @Override
                public void onStart(Observation.Context context) {
                  spans.incrementAndGet();
                }
              });
      return registry;
    }
  }

  static class Plain {
    @Bean
    Locker locker() {
      return Locker.builder(new MemoryLockStore()).build();
    }
  }

  static class WiredByHand {
    @Bean
    Locker locker(MeterRegistry registry, ObservationRegistry observations) {
      LockMeters meters = new LockMeters(registry);
      Locker locker =
          Locker.builder(new MemoryLockStore())
              .listener(meters)
              .tracer(new ObservationTracer(observations))
              .build();
      meters.watch(locker);
      return locker;
    }
  }

  static class MetersBehindALambda {
    @Bean
    LockMeters meters(MeterRegistry registry) {
      return new LockMeters(registry);
    }

    @Bean
    @SuppressWarnings("UnnecessaryMethodReference") // It hides the listener's type.
    Locker locker(LockMeters meters) {
      Locker locker = Locker.builder(new MemoryLockStore()).listener(meters::onEvent).build();
      meters.watch(locker);
      return locker;
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {Plain.class, WiredByHand.class, MetersBehindALambda.class})
  void lockIsCountedAndTracedOnce(Class<?> own) {
    var context = app(Registries.class, own).start("spring.main.lazy-initialization=true");
    CountDownLatch delivered = new CountDownLatch(1);
    locker(context)
        .observers()
        .orElseThrow()
        .addListener(
            event -> {
              if (event.type() == LockEvent.Type.RELEASED) {
                delivered.countDown();
              }
            });

    context.getBean(Payments.class).pay(1);

    eventually(() -> delivered.getCount() == 0);
    MeterRegistry meters = context.getBean(MeterRegistry.class);
    assertThat(meters.get("soloist.acquired").counter().count()).isEqualTo(1);
    assertThat(meters.get("soloist.held").gauge().value()).isZero();
    assertThat(context.getBean(Registries.class).spans).hasValue(1);
  }
}
