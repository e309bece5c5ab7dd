package dev.soloist.examples.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Lease;
import dev.soloist.Locker;
import dev.soloist.spring.boot.SoloistAutoConfiguration;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class OwnLockerTest {
  @Test
  void theStarterMeasuresIt() {
    MeterRegistry meters = new SimpleMeterRegistry();
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(SoloistAutoConfiguration.class))
        .withUserConfiguration(OwnLocker.class)
        .withBean(MeterRegistry.class, () -> meters)
        .withPropertyValues("soloist.url=memory:")
        .run(
            context -> {
              try (Lease lease = context.getBean("locker", Locker.class).acquire("export")) {
                assertThat(meters.get("soloist.held").gauge().value()).isEqualTo(1);
              }
            });
  }
}
