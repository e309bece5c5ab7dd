package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Lease;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;

/** Tasks that a library has wrapped on their way to the scheduler. */
class WrappersTest {
  @AutoClose final Cluster cluster = new Cluster();
  final Runs runs = new Runs();

  record Marked(Runs runs) {
    @Scheduled(fixedDelayString = "1d")
    @SingletonJob(name = "job")
    void run() {
      runs.run();
    }
  }

  record Unmarked(Runs runs) {
    @Scheduled(fixedDelayString = "1d")
    void run() {
      runs.run();
    }
  }

  @Test
  void aMethodIsGuardedThroughWrappersOfAnyClass() {
    wrapping(task -> plain(plain(task)), false).start(new Marked(runs));

    assertThat(runs.awaitAtLeast(1).get(0).lease().map(Lease::name)).hasValue("job");
  }

  @Test
  void aMarkedMethodThatCannotBeFoundInItsTaskStopsStartUpBeforeItRuns() {
    assertThatThrownBy(() -> wrapping(WrappersTest::opaque, false).start(new Marked(runs)))
        .hasMessageContainingAll("Marked.run", "would run on every replica");
    assertThat(runs.count()).isZero();
  }

  @Test
  void soDoesAMethodThatThePredicatePicks() {
    assertThatThrownBy(() -> wrapping(WrappersTest::opaque, true).start(new Unmarked(runs)))
        .hasMessageContainingAll("Unmarked.run", "would run on every replica");
    assertThat(runs.count()).isZero();
  }

  @Test
  void aLazyBeanWhoseMethodCannotBeFoundIsNotCreated() {
    Cluster.Replica replica = wrapping(WrappersTest::opaque, false);
    replica.context.registerBean(
        Marked.class, () -> new Marked(runs), definition -> definition.setLazyInit(true));
    replica.start();

    assertThatThrownBy(() -> replica.context.getBean(Marked.class))
        .hasMessageContainingAll("Marked.run", "would run on every replica");
    assertThat(runs.count()).isZero();
  }

  @Test
  void aMethodThatNeedsNoGuardMayBeHidden() {
    wrapping(WrappersTest::opaque, false).start(new Unmarked(runs));

    eventually().until(() -> runs.count() == 1);
  }

  @SuppressWarnings("UnnecessaryLambda") // The lambda is the wrapper.
  private static Runnable plain(Runnable task) {
    return () -> task.run();
  }

  private static Runnable opaque(Runnable task) {
    List<Runnable> hidden = List.of(task);
    return () -> hidden.forEach(Runnable::run);
  }

  private Cluster.Replica wrapping(UnaryOperator<Runnable> wrapper, boolean guardAll) {
    Cluster.Replica replica = cluster.replica();
    return replica
        .bean("configurer", new SingletonSchedulingConfigurer(replica.locker, method -> guardAll))
        .bean(
            "processor",
            new ScheduledAnnotationBeanPostProcessor() {
              @Override
              protected Runnable createRunnable(Object target, Method method, String qualifier) {
                return wrapper.apply(super.createRunnable(target, method, qualifier));
              }
            });
  }
}
