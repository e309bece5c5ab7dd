package dev.soloist.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Lease;
import dev.soloist.LockBusyException;
import dev.soloist.Locker;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ThroughputTest {

  @Test
  void ratiosAreTakenRoundByRound() {
    Samples contender = new Samples(List.of(10.0, 90.0, 40.0));
    Samples floor = new Samples(List.of(20.0, 100.0, 200.0));

    assertThat(contender.over(floor).median()).isEqualTo(0.5);
  }

  @Test
  void refusedLockEndsTheMeasurementInsteadOfCounting() {
    try (Locker locker = Locker.open("memory:");
        Lease held = locker.acquire("taken")) {
      Contender.Cycle cycle = Contender.soloist("Soloist", locker).cycleFor().apply("taken");

      assertThatThrownBy(() -> Throughput.rate(List.of(cycle), Duration.ZERO))
          .hasCauseInstanceOf(LockBusyException.class);
    }
  }
}
