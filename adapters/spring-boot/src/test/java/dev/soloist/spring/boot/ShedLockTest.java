package dev.soloist.spring.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.LockStatus;
import java.util.Optional;
import net.javacrumbs.shedlock.core.LockAssert;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

class ShedLockTest extends BootFixture {

  @EnableScheduling
  @EnableSchedulerLock(defaultLockAtMostFor = "10m")
  @Import(Runs.class)
  static class Jobs {
    private final Runs runs;

    Jobs(Runs runs) {
      this.runs = runs;
    }

    @Scheduled(fixedRateString = "P3650D")
    @SchedulerLock(name = "billing")
    public void bill() {
      LockAssert.assertLocked();
      runs.record("billing");
    }
  }

  @Test
  void methodGetsTheProviderAndClaimsItsFiring() {
    var context = app(Jobs.class).start(MEMORY);

    assertThat(Runs.of(context, 1).names).containsExactly("shedlock:billing");
    assertThat(locker(context).admin().jobs())
        .extracting(LockStatus::name)
        .containsExactly(Jobs.class.getName() + ".bill");
  }

  static class OwnProvider {
    @Bean
    LockProvider mine() {
      return configuration -> Optional.empty();
    }
  }

  @Test
  void ownProviderWins() {
    assertThat(app(OwnProvider.class).start(MEMORY).getBeanNamesForType(LockProvider.class))
        .containsExactly("mine");
  }
}
