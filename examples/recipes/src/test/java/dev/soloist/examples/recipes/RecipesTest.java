package dev.soloist.examples.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.soloist.Election;
import dev.soloist.Firing;
import dev.soloist.JobGuard;
import dev.soloist.JobResult;
import dev.soloist.Lease;
import dev.soloist.LockOptions;
import dev.soloist.Locker;
import dev.soloist.ManualClock;
import dev.soloist.MemoryLockStore;
import dev.soloist.Outcome;
import dev.soloist.SkipReason;
import dev.soloist.spring.scheduling.LeaderElections;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

class RecipesTest {
  private static final Instant NOW = Instant.parse("2030-01-01T02:00:00Z");

  private final ManualClock time = new ManualClock(NOW);
  private final MemoryLockStore shared = new MemoryLockStore(time);
  @AutoClose private final Locker here = Locker.builder(shared).clock(time).build();
  @AutoClose private final Locker there = Locker.builder(shared).clock(time).build();
  private final Recipes recipes = new Recipes(here);
  private final Recipes others = new Recipes(there);

  @Test
  void aSecondReplicaSkipsTheFiring() {
    ManualClock clock = new ManualClock(Instant.parse("2030-01-01T02:00:00Z"));
    MemoryLockStore store = new MemoryLockStore(clock);
    try (Locker a = Locker.builder(store).clock(clock).build();
        Locker b = Locker.builder(store).clock(clock).build()) {
      Firing night = Firing.at(clock.instant());
      assertThat(JobGuard.of(a).run("billing", night, lease -> {}).ran()).isTrue();

      clock.advance(Duration.ofHours(1));
      JobResult late = JobGuard.of(b).run("billing", night, lease -> {});
      assertThat(late.skipReason()).contains(SkipReason.ALREADY_RUN);

      Lease lease = a.acquire("export");
      clock.jump(Duration.ofMinutes(1));
      assertThat(lease.isLost()).isTrue();
    }
  }

  @Test
  void billsOncePerTick() {
    assertThat(recipes.billOnce(NOW, () -> {})).isTrue();
    assertThat(others.billOnce(NOW, () -> {})).isFalse();
  }

  @Test
  void skipsOnlyWhileARefreshRuns() {
    assertThat(
            recipes.refreshUnlessRunning(
                () -> assertThat(others.refreshUnlessRunning(() -> {})).isFalse()))
        .isTrue();
    assertThat(others.refreshUnlessRunning(() -> {})).isTrue();
  }

  @Test
  void aLongJobOutlivesItsLeaseButNotItsMaximumHold() {
    List<Instant> started = new ArrayList<>();
    Runnable batch =
        () -> {
          started.add(time.instant());
          time.advance(Duration.ofHours(4));
        };

    JobResult result = recipes.export(NOW, List.of(batch, batch, batch));

    assertThat(started).hasSize(2);
    assertThat(result.outcome()).contains(Outcome.LOST);
  }

  @Test
  void tenantsDoNotBlockEachOther() {
    int rows =
        recipes.importFor(
            "a",
            () -> {
              assertThat(there.tryAcquire("import:a")).isEmpty();
              return others.importFor("b", () -> 7);
            });
    assertThat(rows).isEqualTo(7);
  }

  @Test
  void threeRenderAtOnceAndNoFourth() {
    LockOptions fourth = LockOptions.defaults().withPermits(3);
    assertThat(
            recipes.render(
                () ->
                    others.render(
                        () ->
                            recipes.render(
                                () ->
                                    there.tryAcquire("renderers", fourth).isEmpty()
                                        ? "full"
                                        : "room"))))
        .isEqualTo("full");
  }

  @Test
  void anotherReplicaLeadsWhenTheLeaderStops() {
    AtomicReference<String> leader = new AtomicReference<>("");
    Election first = recipes.lead(() -> leader.set("first"));
    await().until(() -> leader.get().equals("first"));
    Election second = others.lead(() -> leader.set("second"));

    first.close();

    await().until(() -> leader.get().equals("second"));
    assertThat(second.isLeader()).isTrue();
  }

  @Test
  void theRelayLeadsWhileItsApplicationRuns() {
    try (var context = new AnnotationConfigApplicationContext()) {
      context.registerBean(LeaderElections.class, () -> new LeaderElections(here));
      context.register(OutboxRelay.class);
      context.refresh();
      await().until(() -> there.admin().inspect("outbox").leader().isPresent());
    }
    await().until(() -> there.admin().inspect("outbox").leader().isEmpty());
  }

  @Test
  void anExportWaitsForItsLockAndFreesItAfterwards() {
    Lease held = there.acquire("export");
    CompletableFuture<String> result =
        recipes.exportWhenFree(() -> CompletableFuture.completedFuture("exported"));
    assertThat(result).isNotDone();

    held.close();

    assertThat(result.join()).isEqualTo("exported");
    assertThat(here.heldLeases()).isZero();
  }
}
