package dev.soloist;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class JobRunInterruptTest {
  @Test
  void runSaysWhetherALossInterruptsIt() {
    LockOptions quiet = LockOptions.defaults().withInterruptOnLoss(false);
    JobOptions loud = JobOptions.defaults().withInterruptOnLoss(true);
    try (Locker locker = Locker.builder("memory:").defaults(quiet).build()) {
      JobRun inherits = locker.jobs().begin("inherits", Firing.manual(), JobOptions.defaults());
      JobRun overrides = locker.jobs().begin("overrides", Firing.manual(), loud);
      JobRun skipped = locker.jobs().begin("overrides", Firing.manual(), loud);
      inherits.finish(null);
      overrides.finish(null);

      assertThat(inherits.interruptsOnLoss()).isFalse();
      assertThat(overrides.interruptsOnLoss()).isTrue();
      assertThat(skipped.interruptsOnLoss()).isFalse();
    }
  }
}
