package dev.soloist.spring.scheduling;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.awaitility.Awaitility.await;

import dev.soloist.JobResult;
import dev.soloist.LockAdmin;
import dev.soloist.LockEvent;
import dev.soloist.LockStatus;
import dev.soloist.LockStoreException;
import dev.soloist.Locker;
import dev.soloist.MemoryLockStore;
import dev.soloist.Outcome;
import dev.soloist.RunRecord;
import dev.soloist.SkipReason;
import dev.soloist.spi.LockStore;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.aopalliance.intercept.MethodInterceptor;
import org.awaitility.core.ConditionFactory;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.target.SingletonTargetSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;

/** Replicas in one JVM: each has its own locker, context and scheduler, and they share a store. */
final class Cluster implements AutoCloseable {
  final Queue<Throwable> errors = new ConcurrentLinkedQueue<>();
  final Queue<LockEvent> events = new ConcurrentLinkedQueue<>();
  private final Clock clock;
  private final LockStore store;
  private final Locker observer;
  private final Queue<Replica> replicas = new ConcurrentLinkedQueue<>();

  Cluster() {
    this(Clock.systemUTC());
  }

  /** The clock drives the store and the leases. Schedulers keep their own. */
  Cluster(Clock clock) {
    this.clock = clock;
    this.store = new MemoryLockStore(clock);
    this.observer = Locker.builder(store).clock(clock).build();
  }

  static ConditionFactory eventually() {
    return await()
        .dontCatchUncaughtExceptions()
        .pollInSameThread()
        .pollInterval(ofMillis(20))
        .atMost(ofSeconds(60));
  }

  LockAdmin admin() {
    return observer.admin();
  }

  List<String> jobNames() {
    return admin().jobs().map(LockStatus::name).toList();
  }

  Optional<Outcome> outcome(String job) {
    return admin().inspect(job).lastRun().map(RunRecord::outcome);
  }

  long skips(SkipReason reason) {
    return events.stream()
        .flatMap(event -> event.result().flatMap(JobResult::skipReason).stream())
        .filter(reason::equals)
        .count();
  }

  boolean isIdle(String job) {
    return admin().inspect(job).holders().isEmpty();
  }

  Replica replica() {
    return replica(ofSeconds(30));
  }

  Replica replica(Duration drainTimeout) {
    Replica replica = new Replica(drainTimeout);
    replicas.add(replica);
    return replica;
  }

  /** Starts a replica whose scheduler bean is the decorator. */
  Replica decorated(Threading threading, Object... beans) {
    return replica().decorating(threading.scheduler(Clock.systemUTC(), errors::add)).start(beans);
  }

  /** Starts a replica with a plain scheduler bean and {@link EnableSingletonScheduling}. */
  Replica annotated(Object... beans) {
    return replica()
        .bean("taskScheduler", Threading.POOL.scheduler(Clock.systemUTC(), errors::add))
        .configuration(SingletonScheduling.class)
        .start(beans);
  }

  @Override
  public void close() {
    replicas.forEach(Replica::close);
    observer.close();
  }

  @EnableScheduling
  static class PlainScheduling {}

  @EnableSingletonScheduling
  static class SingletonScheduling {}

  final class Replica {
    final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    final Locker locker;
    private volatile boolean cutOff;

    private Replica(Duration drainTimeout) {
      locker =
          Locker.builder(link(store))
              .clock(clock)
              .listener(events::add)
              .drainTimeout(drainTimeout)
              .build();
      context.registerBean("locker", Locker.class, () -> locker);
    }

    Replica decorating(TaskScheduler delegate) {
      context.registerBean(
          "taskScheduler",
          TaskScheduler.class,
          () -> new SingletonTaskScheduler(delegate, context.getBean(Locker.class)));
      return configuration(PlainScheduling.class);
    }

    Replica configuration(Class<?>... classes) {
      context.register(classes);
      return this;
    }

    Replica bean(String name, Object bean) {
      return bean(name, bean.getClass(), bean);
    }

    private <T> Replica bean(String name, Class<T> type, Object bean) {
      context.registerBean(name, type, () -> type.cast(bean));
      return this;
    }

    Replica properties(Map<String, Object> values) {
      context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("test", values));
      return this;
    }

    Replica start(Object... beans) {
      for (int i = 0; i < beans.length; i++) {
        bean("bean" + i, beans[i]);
      }
      context.refresh();
      return this;
    }

    TaskScheduler scheduler() {
      return context.getBean("taskScheduler", TaskScheduler.class);
    }

    /** To the other replicas, one that is cut off for good looks like one that crashed. */
    void cutOff(boolean cutOff) {
      this.cutOff = cutOff;
    }

    void close() {
      context.close();
      locker.close();
    }

    private LockStore link(LockStore store) {
      ProxyFactory link = new ProxyFactory(LockStore.class, new SingletonTargetSource(store));
      link.addAdvice(
          (MethodInterceptor)
              call -> {
                if (cutOff
                    && Set.of("acquire", "renew", "release", "inspect")
                        .contains(call.getMethod().getName())) {
                  throw LockStoreException.refused("connection refused", null);
                }
                return call.proceed();
              });
      return (LockStore) link.getProxy();
    }
  }
}
