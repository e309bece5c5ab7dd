package dev.soloist.spring.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Locker;
import dev.soloist.spring.scheduling.EnableSingletonScheduling;
import dev.soloist.spring.scheduling.Leader;
import dev.soloist.spring.scheduling.LeaderElections;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;

class LeadersTest extends BootFixture {
  static class Outbox {
    @Leader(name = "${outbox.name:outbox}")
    void relay() throws InterruptedException {
      System.out.println("relaying");
      Thread.sleep(Long.MAX_VALUE);
    }
  }

  @EnableSingletonScheduling
  static class AlsoEnabled {}

  @Test
  void aLeaderNeedsNeitherSchedulingNorEagerBeans() {
    ConfigurableApplicationContext context =
        app(Outbox.class).start(MEMORY, "spring.main.lazy-initialization=true");
    eventually(() -> output().contains("relaying"));
    try (Locker rival = rival("memory:")) {
      assertThat(rival.admin().inspect("outbox").leader()).isPresent();
      context.close();
      assertThat(rival.admin().inspect("outbox").leader()).isEmpty();
    }
  }

  @Test
  void theAnnotationBesideTheStarterMakesOneCandidate() {
    assertThat(
            app(Outbox.class, AlsoEnabled.class)
                .start(MEMORY)
                .getBeansOfType(LeaderElections.class))
        .hasSize(1);
    eventually(() -> output().contains("relaying"));
  }

  @Test
  void anInstanceThatRunsNoJobsIsNoCandidate() {
    ConfigurableApplicationContext context =
        app(Outbox.class).start(MEMORY, "soloist.scheduling.mode=off");
    assertThat(context.getBean(LeaderElections.class).election("outbox")).isEmpty();
  }
}
