package dev.soloist.spring.scheduling;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.soloist.Holder;
import dev.soloist.Lease;
import dev.soloist.Locker;
import dev.soloist.MemoryLockStore;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.annotation.ReflectiveRuntimeHintsRegistrar;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.core.env.MapPropertySource;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

class LeaderTest {
  private final MemoryLockStore store = new MemoryLockStore();
  private final Steps steps = new Steps(new ConcurrentLinkedQueue<>());
  private final List<ConfigurableApplicationContext> contexts = new ArrayList<>();

  record Steps(Queue<String> all) {
    void add(String step) {
      all.add(step);
    }
  }

  @EnableSingletonScheduling
  static class On {}

  @Lazy
  static class Outbox implements DisposableBean {
    @Autowired Steps steps;

    @Leader(name = "${outbox.name}", lease = " ${outbox.lease:2m} ")
    void relay(Lease lease) throws InterruptedException {
      steps.add("leads " + lease.name());
      try {
        Thread.sleep(Long.MAX_VALUE);
      } finally {
        steps.add("stopped");
      }
    }

    @Override
    public void destroy() {
      steps.add("destroyed");
    }
  }

  private AnnotationConfigApplicationContext replica(Class<?>... beans) {
    AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    contexts.add(context);
    context
        .getEnvironment()
        .getPropertySources()
        .addFirst(new MapPropertySource("test", Map.of("outbox.name", "outbox")));
    String node = "replica " + contexts.size();
    context.registerBean(
        Locker.class,
        () -> Locker.builder(store).nodeName(node).drainTimeout(Duration.ofMinutes(10)).build());
    context.registerBean(Steps.class, () -> steps);
    context.register(beans);
    return context;
  }

  private AnnotationConfigApplicationContext start(Class<?> bean) {
    AnnotationConfigApplicationContext context = replica(On.class, bean);
    context.refresh();
    return context;
  }

  private void awaitSteps(String... expected) {
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThat(steps.all()).containsExactly(expected));
  }

  @AfterEach
  void closeAll() {
    contexts.forEach(ConfigurableApplicationContext::close);
  }

  @Test
  void oneReplicaLeadsAndHandsOverWhenItStopsOrCloses() {
    ConfigurableApplicationContext first = start(Outbox.class);
    awaitSteps("leads outbox");
    ConfigurableApplicationContext second = start(Outbox.class);
    Holder leader =
        second.getBean(LeaderElections.class).election("outbox").get().leader().orElseThrow();
    assertThat(leader.owner().node()).isEqualTo("replica 1");
    assertThat(Duration.between(leader.acquiredAt(), leader.expiresAt()).toSeconds())
        .isBetween(119L, 180L);

    first.stop();
    awaitSteps("leads outbox", "stopped", "leads outbox");
    assertThat(first.getBean(LeaderElections.class).election("outbox")).isEmpty();

    steps.all().clear();
    second.close();
    assertThat(steps.all()).containsExactly("stopped", "destroyed");
    first.start();
    awaitSteps("stopped", "destroyed", "leads outbox");
  }

  @Test
  void aContextThatFailsToStartLeavesNoCandidate() {
    try (Locker unmanaged = Locker.builder(store).build()) {
      AnnotationConfigApplicationContext context = replica(Outbox.class);
      context.registerBean(LeaderElections.class, () -> new LeaderElections(unmanaged));
      context.addApplicationListener(
          event -> {
            awaitSteps("leads outbox");
            throw new IllegalStateException("broken");
          });
      assertThatThrownBy(context::refresh).hasMessage("broken");
      assertThat(unmanaged.admin().inspect("outbox").leader()).isEmpty();
    }
  }

  static class Flaky {
    @Autowired Steps steps;

    @SuppressWarnings("UnusedMethod") // Called by reflection.
    @Leader(name = "flaky", maxBackOff = "10ms")
    private void relay() throws IOException {
      steps.add(Lease.current().orElseThrow().name());
      if (steps.all().size() < 3) {
        throw new IOException("broken");
      }
    }
  }

  @Test
  void aMethodThatThrowsIsStartedAgain() {
    start(Flaky.class);
    awaitSteps("flaky", "flaky", "flaky");
  }

  static class Quitter {
    @Autowired Steps steps;
    @Autowired ConfigurableApplicationContext context;

    @Leader(name = "quitter")
    void quit() {
      context.close();
      steps.add("closed");
    }
  }

  @Test
  void aLeaderMayCloseItsOwnContext() {
    start(Quitter.class);
    awaitSteps("closed");
  }

  public interface Relay {
    void relay();
  }

  static class Advised implements Relay {
    @Autowired Steps steps;

    @Override
    @Leader(name = "advised")
    public void relay() {
      steps.add("body");
    }
  }

  private void proxy(AnnotationConfigApplicationContext context, boolean byClass) {
    context.registerBean(
        BeanPostProcessor.class,
        () ->
            new BeanPostProcessor() {
              @Override
              public Object postProcessAfterInitialization(Object bean, String name) {
                if (!(bean instanceof Relay)) {
                  return bean;
                }
                ProxyFactory proxy = new ProxyFactory(bean);
                proxy.setProxyTargetClass(byClass);
                proxy.addAdvice(
                    (MethodInterceptor)
                        call -> {
                          steps.add("advice");
                          return call.proceed();
                        });
                return proxy.getProxy();
              }
            });
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theMethodIsCalledThroughItsProxy(boolean byClass) {
    AnnotationConfigApplicationContext context = replica(On.class, Advised.class);
    proxy(context, byClass);
    context.refresh();
    awaitSteps("advice", "body");
  }

  static class Hidden implements Relay {
    @Override
    public void relay() {}

    @Leader(name = "hidden")
    final void lead() {}
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aMethodThatItsProxyCannotCallIsRefused(boolean byClass) {
    AnnotationConfigApplicationContext context = replica(On.class, Hidden.class);
    proxy(context, byClass);
    assertThatThrownBy(context::refresh)
        .hasMessageContainingAll("Hidden.lead", byClass ? "final" : "interface");
  }

  static class Parameter {
    @Leader(name = "a")
    void lead(String what) {}
  }

  static class Result {
    @Leader(name = "a")
    CompletableFuture<String> lead() {
      return new CompletableFuture<>();
    }
  }

  static class Static {
    @Leader(name = "a")
    static void lead() {}
  }

  @Async
  static class Asynchronous {
    @Leader(name = "a")
    void lead() {}
  }

  static class AlsoScheduled {
    @Leader(name = "a")
    @Scheduled(cron = "-")
    void lead() {}
  }

  @Scope("prototype")
  static class Prototype {
    @Leader(name = "a")
    void lead() {}
  }

  static class Twice {
    @Leader(name = "outbox")
    void lead() {}

    @Leader(name = "${outbox.name}")
    void lead(Lease lease) {}
  }

  static class Unresolved {
    @Leader(name = "${missing}")
    void lead() {}
  }

  static class Nameless {
    @Leader(name = " ")
    void lead() {}
  }

  static class BadLease {
    @Leader(name = "a", lease = "soon")
    void lead() {}
  }

  static class BadBackOff {
    @Leader(name = "a", backOff = "1m", maxBackOff = "1s")
    void lead() {}
  }

  static Stream<Arguments> mistakes() {
    return Stream.of(
        Arguments.of(Parameter.class, "may take a Lease"),
        Arguments.of(Result.class, "make it void"),
        Arguments.of(Static.class, "static"),
        Arguments.of(Asynchronous.class, "remove @Async"),
        Arguments.of(AlsoScheduled.class, "@Scheduled"),
        Arguments.of(Prototype.class, "no singleton"),
        Arguments.of(Twice.class, "has the name 'outbox' too"),
        Arguments.of(Unresolved.class, "define the property"),
        Arguments.of(Nameless.class, "name"),
        Arguments.of(BadLease.class, "'soon'"),
        Arguments.of(BadBackOff.class, "must not exceed"));
  }

  @ParameterizedTest
  @MethodSource("mistakes")
  void anAnnotationThatCannotWorkStopsStartUp(Class<?> bean, String advice) {
    assertThatThrownBy(() -> start(bean))
        .hasMessageContainingAll("@Leader on " + bean.getName() + ".lead", advice);
  }

  @EnableScheduling
  static class ByHand {
    @Bean
    SingletonSchedulingConfigurer configurer(Locker locker) {
      return new SingletonSchedulingConfigurer(locker, method -> true);
    }
  }

  @Test
  void anApplicationThatIsWiredByHandIsToldWhatItLacks() {
    assertThatThrownBy(replica(ByHand.class, Flaky.class)::refresh)
        .hasMessageContaining("declare a LeaderElections bean");
  }

  @Test
  void aheadOfTimeProcessingKeepsTheMethod() {
    RuntimeHints hints = new RuntimeHints();
    new ReflectiveRuntimeHintsRegistrar().registerRuntimeHints(hints, Flaky.class);
    assertThat(hints.reflection().getTypeHint(Flaky.class).methods())
        .anyMatch(method -> method.getName().equals("relay"));
  }
}
