package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.soloist.RunRecord;
import java.time.Instant;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Scheduled;
import reactor.core.publisher.Mono;

@SuppressWarnings("FutureReturnValueIgnored")
class NamesTest {
  @AutoClose final Cluster cluster = new Cluster();
  final Runs runs = new Runs();

  abstract static class Export {
    @Scheduled(fixedDelayString = "1d")
    public void run() {}
  }

  static class Orders extends Export {}

  static class Invoices extends Export {}

  @Test
  void anInheritedMethodIsNamedAfterEachBeansClass() {
    cluster.decorated(Threading.POOL, new Orders(), new Invoices());

    assertJobs(Orders.class.getName() + ".run", Invoices.class.getName() + ".run");
  }

  record Namesakes() {
    @Scheduled(fixedDelayString = "1d")
    @SingletonJob(name = "job")
    void one() {}

    @Scheduled(fixedDelayString = "1d")
    @SingletonJob(name = "job")
    void other() {}
  }

  @Test
  void twoMethodsWithOneNameAreRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> cluster.decorated(Threading.POOL, new Namesakes()))
        .withMessageContainingAll("'job'", "scheduled twice");
  }

  static class BehindInterface implements Runnable {
    @Override
    @Scheduled(fixedDelayString = "1d")
    @SingletonJob(name = "behind an interface")
    public void run() {}
  }

  public interface Feed {
    Mono<Void> poll();
  }

  static class ReactiveBehindInterface implements Feed {
    @Override
    @Scheduled(fixedDelayString = "1d")
    @SingletonJob
    public Mono<Void> poll() {
      return Mono.empty();
    }
  }

  @Test
  void proxiesHideNeitherTheClassNorItsAnnotations() {
    ProxyFactory subclass = new ProxyFactory(new MarkedOrders());
    subclass.setProxyTargetClass(true);

    cluster.annotated(
        subclass.getProxy(),
        new ProxyFactory(new BehindInterface()).getProxy(),
        new ProxyFactory(new ReactiveBehindInterface()).getProxy());

    assertJobs(
        MarkedOrders.class.getName() + ".run",
        "behind an interface",
        ReactiveBehindInterface.class.getName() + ".poll");
  }

  static class MarkedOrders extends Export {
    @Override
    @Scheduled(fixedDelayString = "1d")
    @SingletonJob
    public void run() {}
  }

  @Test
  void anAnonymousClassIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> cluster.decorated(Threading.POOL, new Export() {}))
        .withMessageContaining("set @SingletonJob(name");
  }

  record Repeated(Runs runs) {
    @Scheduled(cron = "0/2 * * * * *", zone = "UTC")
    @Scheduled(cron = "1/2 * * * * *", zone = "UTC")
    @Scheduled(fixedRate = 300)
    @SingletonJob(name = "repeated", waitTime = "30s")
    void run() {
      runs.run();
    }
  }

  @Test
  void repeatedSchedulesShareOneJobAndEachHasItsOwnClaims() {
    cluster.decorated(Threading.POOL, new Repeated(runs));

    eventually()
        .untilAsserted(
            () ->
                assertThat(cluster.admin().inspect("repeated").runs())
                    .extracting(RunRecord::schedule)
                    .containsExactly(
                        "cron 0/2 * * * * * UTC", "cron 1/2 * * * * * UTC", "rate PT0.3S"));
  }

  @Test
  void aLambdaIsRefusedUnlessItIsNamedOrOptedOut() {
    TaskScheduler scheduler = cluster.decorated(Threading.POOL).scheduler();

    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.scheduleAtFixedRate(() -> {}, ofDays(1)))
        .withMessageContaining("SingletonTask.named");

    scheduler.scheduleAtFixedRate(SingletonTask.everyReplica(runs), ofDays(1));
    assertThat(runs.awaitAtLeast(1).get(0).lease()).isEmpty();
  }

  @Test
  void aNameTakesASecondScheduleOnlyUnderAnId() {
    TaskScheduler scheduler = cluster.decorated(Threading.POOL).scheduler();
    SingletonTask task = SingletonTask.named("job", runs);
    scheduler.scheduleWithFixedDelay(task, ofDays(1));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.scheduleWithFixedDelay(task, ofDays(7)))
        .withMessageContaining("SingletonTask.withSchedule");

    scheduler.scheduleWithFixedDelay(task.withSchedule("weekly"), ofDays(7));
    runs.awaitAtLeast(2);
    assertThat(cluster.admin().inspect("job").runs())
        .extracting(RunRecord::schedule)
        .containsExactly("default", "weekly");
  }

  @Test
  void aNamedTaskRefusesToRunOnASchedulerThatDoesNotGuardIt() {
    cluster.annotated().scheduler().schedule(SingletonTask.named("job", runs), Instant.now());

    eventually().until(() -> !cluster.errors.isEmpty());
    assertThat(cluster.errors.element()).hasMessageContaining("does not guard it");
    assertThat(runs.count()).isZero();
  }

  private void assertJobs(String... names) {
    eventually()
        .untilAsserted(() -> assertThat(cluster.jobNames()).containsExactlyInAnyOrder(names));
  }
}
