package dev.soloist.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PlanTest {
  @Test
  void theSeedFixesTheSchedule() {
    assertThat(schedule(Store.REDIS, 7))
        .isEqualTo(schedule(Store.REDIS, 7))
        .isNotEqualTo(schedule(Store.REDIS, 8));
  }

  @ParameterizedTest
  @EnumSource
  void aFullRunHasEveryFaultThatTheStoreCanSuffer(Store store) {
    for (long seed = 0; seed < 20; seed++) {
      List<Fault> schedule = schedule(store, seed);
      assertThat(schedule)
          .hasSize(110)
          .extracting(Fault::kind)
          .hasSameElementsAs(Arrays.stream(FaultKind.values()).filter(store::suffers).toList());
      assertThat(schedule).extracting(Fault::amount).contains(30_000L, -30_000L);
      long[] freeAt = new long[Fault.SERVER + 1];
      for (Fault fault : schedule) {
        assertThat(fault.start()).isGreaterThan(freeAt[fault.target()]);
        freeAt[fault.target()] = fault.end();
      }
    }
  }

  private static List<Fault> schedule(Store store, long seed) {
    return new Plan(store, seed, 270, 110, 14, Set.of()).schedule();
  }
}
