package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.Lease;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.autoproxy.BeanNameAutoProxyCreator;
import org.springframework.aop.interceptor.SimpleTraceInterceptor;
import org.springframework.cloud.context.config.annotation.RefreshScope;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Scheduled;

/** Spring Cloud replaces a bean while its job is scheduled. */
class RefreshScopeTest {
  @AutoClose final Cluster cluster = new Cluster();

  record Run(String job, int instance) {}

  static class Log {
    final AtomicInteger instances = new AtomicInteger();
    final List<Run> runs = new CopyOnWriteArrayList<>();
  }

  static class Poller {
    private final Log log;
    private final int instance;

    Poller(Log log) {
      this.log = log;
      this.instance = log.instances.incrementAndGet();
    }

    @Scheduled(fixedRate = 30)
    @SingletonJob(name = "poll")
    public void poll() {
      log.runs.add(new Run(Lease.current().orElseThrow().name(), instance));
    }

    public int instance() {
      return instance;
    }
  }

  @EnableSingletonScheduling
  static class Refreshed {
    @Bean
    static org.springframework.cloud.context.scope.refresh.RefreshScope refreshScope() {
      return new org.springframework.cloud.context.scope.refresh.RefreshScope();
    }

    @Bean
    static BeanNameAutoProxyCreator proxies() {
      BeanNameAutoProxyCreator proxies = new BeanNameAutoProxyCreator();
      proxies.setBeanNames("scopedTarget.*");
      proxies.setInterceptorNames("advice");
      proxies.setOrder(0);
      return proxies;
    }

    @Bean
    SimpleTraceInterceptor advice() {
      return new SimpleTraceInterceptor();
    }

    @Bean
    @RefreshScope
    Poller first(Log log) {
      return new Poller(log);
    }
  }

  static class Twin {
    @Bean
    @RefreshScope
    Poller second(Log log) {
      return new Poller(log);
    }
  }

  final Log log = new Log();

  @Test
  void theNewInstanceTakesTheJobOver() {
    Cluster.Replica replica = cluster.replica().configuration(Refreshed.class).start(log);
    eventually().until(() -> log.runs.contains(new Run("poll", 1)));

    int instance = refresh(replica, "first");

    assertThat(instance).isEqualTo(2);
    assertThat(runsAfter(new Run("poll", 2))).containsOnly(new Run("poll", 2));
  }

  @Test
  void anotherBeanOfTheSameClassKeepsItsJob() {
    Cluster.Replica replica =
        cluster.replica().configuration(Refreshed.class, Twin.class).start(log);
    int second = replica.context.getBean("second", Poller.class).instance();

    Run replaced = new Run("poll@first", refresh(replica, "first"));

    assertThat(runsAfter(replaced)).containsOnly(replaced, new Run("poll@second", second));
  }

  private static int refresh(Cluster.Replica replica, String bean) {
    replica
        .context
        .getBean(org.springframework.cloud.context.scope.refresh.RefreshScope.class)
        .refresh(bean);
    return replica.context.getBean(bean, Poller.class).instance();
  }

  /** Returns ten runs, from the first that is like this one. */
  private List<Run> runsAfter(Run first) {
    eventually().until(() -> log.runs.contains(first));
    int start = log.runs.indexOf(first);
    eventually().until(() -> log.runs.size() >= start + 10);
    return List.copyOf(log.runs).subList(start, start + 10);
  }
}
