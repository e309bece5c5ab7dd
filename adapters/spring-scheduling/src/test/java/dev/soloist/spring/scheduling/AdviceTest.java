package dev.soloist.spring.scheduling;

import static dev.soloist.spring.scheduling.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.soloist.LockEvent;
import dev.soloist.Outcome;
import dev.soloist.SkipReason;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.scheduling.annotation.Scheduled;

/** What is recorded when advice stands between the scheduler and a method's body. */
class AdviceTest {
  @AutoClose final Cluster cluster = new Cluster();
  final Runs runs = new Runs();

  static class Job {
    private final Runnable body;

    Job(Runnable body) {
      this.body = body;
    }

    @Scheduled(fixedRateString = "36500d")
    @SingletonJob(name = "job")
    public void run() {
      body.run();
    }
  }

  static class FinalJob {
    @Scheduled(fixedRateString = "36500d")
    @SingletonJob(name = "job")
    final void run() {}
  }

  @Test
  void aBodyThatAdviceLeavesOutIsASkipAndItsFiringStaysOpen() {
    cluster.annotated(advised(advised(new Job(runs), call -> null), call -> call.proceed()));
    awaitRelease();
    assertThat(cluster.skips(SkipReason.BUSY)).isOne();
    assertThat(cluster.outcome("job")).isEmpty();

    cluster.annotated(new Job(runs));

    runs.awaitAtLeast(1);
  }

  @Test
  void aFailureThatAdviceSwallowsIsAFailure() {
    MethodInterceptor swallowing =
        call -> {
          try {
            return call.proceed();
          } catch (IllegalStateException e) {
            return null;
          }
        };

    assertOutcome(advised(new Job(AdviceTest::fail), swallowing), Outcome.FAILED);
  }

  @Test
  void aRetryThatSucceedsOnAnotherThreadIsASuccess() {
    Runnable failingOnce =
        () -> {
          runs.run();
          if (runs.count() == 1) {
            fail();
          }
        };
    MethodInterceptor retrying =
        call -> {
          ProxyMethodInvocation original = (ProxyMethodInvocation) call;
          try {
            return original.invocableClone().proceed();
          } catch (IllegalStateException e) {
            FutureTask<Object> retry =
                new FutureTask<>(
                    () -> {
                      try {
                        return original.invocableClone().proceed();
                      } catch (Throwable again) {
                        throw new IllegalStateException(again);
                      }
                    });
            new Thread(retry).start();
            return retry.get();
          }
        };

    assertOutcome(advised(new Job(failingOnce), retrying), Outcome.SUCCEEDED);
  }

  @Test
  void aMethodThatAdviceCannotReachIsASuccess() {
    assertOutcome(advised(new FinalJob(), call -> null), Outcome.SUCCEEDED);
  }

  private void assertOutcome(Object bean, Outcome expected) {
    cluster.annotated(bean);
    awaitRelease();
    assertThat(cluster.outcome("job")).isEqualTo(Optional.of(expected));
  }

  private void awaitRelease() {
    eventually()
        .until(() -> cluster.events.stream().anyMatch(e -> e.type() == LockEvent.Type.RELEASED));
  }

  private static void fail() {
    throw new IllegalStateException("no paper");
  }

  private static Object advised(Object bean, MethodInterceptor advice) {
    ProxyFactory proxy = new ProxyFactory();
    proxy.setTarget(bean);
    proxy.setProxyTargetClass(true);
    proxy.addAdvice(advice);
    return proxy.getProxy();
  }
}
