package dev.soloist.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.soloist.Lease;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.aopalliance.aop.Advice;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.MockMakers;
import org.mockito.Mockito;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.core.Ordered;
import org.springframework.core.PriorityOrdered;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.interceptor.TransactionInterceptor;

// Most methods here exist only to be refused.
@SuppressWarnings({"UnusedMethod", "UnusedVariable", "EffectivelyPrivate"})
class StartUpTest extends Application {
  static class Private {
    @DistributedLock(key = "k")
    private void work() {}
  }

  static class InheritsPrivate extends Private {}

  static class Final {
    @DistributedLock(key = "k")
    public final void work() {}
  }

  static class Static {
    @DistributedSemaphore(key = "k", permits = 2)
    public static void work() {}
  }

  static final class FinalClass {
    @DistributedLock(key = "k")
    public void work() {}
  }

  @Lazy
  static class LazyFinal {
    @DistributedLock(key = "k")
    public final void work() {}
  }

  @Scope("prototype")
  static class Prototype {
    @DistributedLock(key = "k", waitTime = "soon")
    public void work() {}
  }

  static class OffInterface implements Runnable {
    @Override
    public void run() {}

    @DistributedLock(key = "k")
    public void work() {}
  }

  static class Init implements InitializingBean {
    @Override
    @DistributedLock(key = "k")
    public void afterPropertiesSet() {}
  }

  static class Both {
    @DistributedLock(key = "k")
    @DistributedSemaphore(key = "s", permits = 2)
    public void work() {}
  }

  static class NoPermits {
    @DistributedSemaphore(key = "k")
    public void work() {}
  }

  static class PlainFuture {
    @DistributedLock(key = "k")
    public Future<String> work() {
      return new CompletableFuture<>();
    }
  }

  static class OtherPublisher {
    @DistributedLock(key = "k")
    public Flow.Publisher<String> work() {
      return subscriber -> {};
    }
  }

  static class NoHandler {
    @DistributedLock(key = "k", skipHandlerBean = "absent")
    public void work() {}
  }

  static Stream<Arguments> mistakes() {
    return Stream.of(
        Arguments.of(Private.class, "Private.work()", "private method"),
        Arguments.of(InheritsPrivate.class, "Private.work()", "private method"),
        Arguments.of(Final.class, "Final.work()", "final method"),
        Arguments.of(Static.class, "Static.work()", "static method"),
        Arguments.of(FinalClass.class, "FinalClass.work()", "final class"),
        Arguments.of(LazyFinal.class, "LazyFinal.work()", "final method"),
        Arguments.of(Prototype.class, "Prototype.work()", "waitTime must be a duration"),
        Arguments.of(OffInterface.class, "OffInterface.work()", "proxyTargetClass"),
        Arguments.of(Init.class, "Init.afterPropertiesSet()", "init and destroy"),
        Arguments.of(Both.class, "Both.work()", "several lock annotations"),
        Arguments.of(NoPermits.class, "NoPermits.work()", "permits must be at least 1"),
        Arguments.of(PlainFuture.class, "PlainFuture.work()", "plain Future"),
        Arguments.of(OtherPublisher.class, "OtherPublisher.work()", "after it returns"),
        Arguments.of(NoHandler.class, "NoHandler.work()", "absent"));
  }

  @ParameterizedTest
  @MethodSource("mistakes")
  void anAnnotationThatCannotTakeEffectStopsStartUp(Class<?> bean, String method, String why) {
    assertThatThrownBy(() -> refresh(bean)).hasMessageContainingAll(method, why);
  }

  record Order(long id) {}

  static class Configured {
    @DistributedLock(key = "${key:k}", waitTime = "${wait:}", leaseTime = "${lease:}")
    public void work(Order order) {}
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          wait  | 30                | waitTime must be a duration
          wait  | PT-1S             | waitTime must be between
          lease | 0s                | leaseTime must be at least
          key   | " "               | key is empty
          key   | ${absent}         | absent
          key   | "#{#order"        | No ending suffix
          key   | "#{#order +}"     | EL1042E
          key   | "#{#ordr}"        | uses #ordr
          key   | "#{order.id}"     | Write #name
          key   | "#{#order.idd}"   | no public property
          key   | "#{@absent.name}" | no such bean
          key   | "'p-' + #order"   | variable outside
          """)
  void aBadSettingStopsStartUp(String setting, String value, String why) {
    properties.put(setting, value);
    assertThatThrownBy(() -> refresh(Configured.class))
        .hasMessageContainingAll("Configured.work()", why);
  }

  @Test
  void aMissingLockerStopsStartUp() {
    context.register(Enabled.class, Good.class);
    assertThatThrownBy(context::refresh).hasMessageContaining("needs one Locker bean");
  }

  static class Good {
    @DistributedLock(key = "k")
    public boolean isLocked() {
      return Lease.current().isPresent();
    }
  }

  static class Plain implements BeanPostProcessor {
    final boolean ranLocked;

    Plain(Good good) {
      ranLocked = good.isLocked();
    }
  }

  static class Early implements BeanPostProcessor, Ordered {
    Early(Good good) {
      throw new AssertionError("got hold of it; locked: " + good.isLocked());
    }

    @Override
    public int getOrder() {
      return 0;
    }
  }

  static class Earliest implements BeanPostProcessor, PriorityOrdered, BeanFactoryAware {
    @Override
    public void setBeanFactory(BeanFactory beans) {
      throw new AssertionError("got hold of it; locked: " + beans.getBean(Good.class).isLocked());
    }

    @Override
    public int getOrder() {
      return 0;
    }
  }

  static class FactoryProcessor implements BeanFactoryPostProcessor {
    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
      throw new AssertionError("got hold of it; locked: " + beans.getBean(Good.class).isLocked());
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {Early.class, Earliest.class, FactoryProcessor.class})
  void aBeanMadeBeforeItCanBeProxiedIsNeverHandedOut(Class<?> processor) {
    assertThatThrownBy(() -> refresh(Good.class, processor))
        .hasMessageContainingAll("Good.isLocked()", "before Spring can proxy it");
  }

  @Test
  void anUnorderedPostProcessorGetsALockedBean() {
    assertThat(start(Plain.class, Good.class).ranLocked).isTrue();
  }

  @Test
  void anInstanceRegisteredByHandStopsStartUp() {
    context.getBeanFactory().registerSingleton("good", new Good());
    assertThatThrownBy(() -> refresh(Enabled.class))
        .hasMessageContainingAll("Good.isLocked()", "no locking proxy");
  }

  private static Object proxied(Object target, Advice advice) {
    ProxyFactory factory = new ProxyFactory(target);
    factory.setProxyTargetClass(true);
    factory.addAdvice(advice);
    return factory.getProxy();
  }

  @Test
  void aProxyThatGoesAsyncInsideTheLockStopsStartUp() {
    context.registerBean(
        Good.class, () -> (Good) proxied(new Good(), new AsyncExecutionInterceptor(null)));
    assertThatThrownBy(() -> refresh(EnabledAgain.class))
        .hasMessageContainingAll("Good.isLocked()", "an inner proxy");
  }

  static class AddsTransactions implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
      return bean instanceof Good ? proxied(bean, new TransactionInterceptor()) : bean;
    }
  }

  @Test
  void aProxyThatCommitsOutsideTheLockStopsStartUp() {
    assertThatThrownBy(() -> refresh(Good.class, AddsTransactions.class))
        .hasMessageContainingAll("Good.isLocked()", "an outer proxy");
  }

  @Test
  void aMockMayTakeABeansPlace() {
    Good mock = Mockito.mock(Good.class, Mockito.withSettings().mockMaker(MockMakers.SUBCLASS));
    context.getBeanFactory().registerSingleton("good", mock);
    refresh(Enabled.class);
    assertThat(context.getBean(Good.class)).isSameAs(mock);
  }

  static class Factory implements FactoryBean<Good> {
    @Override
    public Good getObject() {
      return new Good();
    }

    @Override
    public Class<?> getObjectType() {
      return Good.class;
    }
  }

  @Scope(scopeName = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
  static class Scoped extends Good {}

  @EnableDistributedLocks(proxyTargetClass = true)
  static class EnabledAgain {}

  static class WithInterface extends Good implements Runnable {
    @Override
    public void run() {}
  }

  @ParameterizedTest
  @ValueSource(classes = {Factory.class, Scoped.class, WithInterface.class})
  void beansOfOtherKindsAreLocked(Class<?> bean) {
    refresh(bean, EnabledAgain.class);
    assertThat(context.getBean(Good.class).isLocked()).isTrue();
  }

  @EnableScheduling
  static class Ticker {
    static final CompletableFuture<Boolean> RAN_LOCKED = new CompletableFuture<>();

    @Scheduled(initialDelay = 0)
    @DistributedLock(key = "k")
    public void tick() {
      RAN_LOCKED.complete(Lease.current().isPresent());
    }
  }

  @Test
  void aScheduledMethodIsLocked() {
    refresh(Ticker.class);
    assertThat(Ticker.RAN_LOCKED.join()).isTrue();
  }

  static class CallsItself {
    @Autowired CallsItself self;

    @DistributedLock(key = "k")
    public boolean isLocked() {
      return Lease.current().isPresent();
    }

    public boolean direct() {
      return isLocked();
    }

    public BooleanSupplier byReference() {
      return this::isLocked;
    }

    public boolean throughProxy() {
      return self.isLocked();
    }

    @DistributedLock(key = "k")
    public boolean underTheSameKey() {
      return isLocked();
    }
  }

  @Test
  void aCallOnThisIsReportedAndACallThroughTheProxyIsLocked() {
    try (Warnings warnings = new Warnings()) {
      CallsItself bean = start(CallsItself.class);
      assertThat(bean.throughProxy()).isTrue();
      assertThat(bean.direct()).isFalse();
      assertThat(warnings.lines)
          .satisfiesExactly(
              line -> assertThat(line).contains("isLocked() takes no lock when direct()"),
              line -> assertThat(line).contains("isLocked() takes no lock when byReference()"));
    }
  }
}
