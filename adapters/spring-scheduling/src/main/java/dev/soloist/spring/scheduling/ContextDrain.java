package dev.soloist.spring.scheduling;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.Phased;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;
import org.springframework.scheduling.concurrent.ScheduledExecutorFactoryBean;

/**
 * Holds up a closing context until its jobs have ended or have had their time. It does so before
 * any bean is destroyed, so a job keeps its collaborators and its locker, and no scheduler has
 * interrupted it. It blocks in {@link #stop}, where Spring's timeout for a phase does not apply.
 */
final class ContextDrain implements SmartLifecycle, ApplicationListener<ContextClosedEvent> {
  private final ApplicationContext context;
  private final ConfigurableListableBeanFactory factory;
  private final Schedules schedules;
  private final Set<Object> otherSchedulers = ConcurrentHashMap.newKeySet();
  private volatile long closedAt;
  private volatile boolean closing;

  ContextDrain(
      ApplicationContext context, ConfigurableListableBeanFactory factory, Schedules schedules) {
    this.context = context;
    this.factory = factory;
    this.schedules = schedules;
  }

  /** Adds a scheduler that may not be a bean. */
  void include(TaskScheduler scheduler) {
    otherSchedulers.add(scheduler);
  }

  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    if (event.getApplicationContext().equals(context)) {
      closedAt = System.nanoTime();
      closing = true;
      schedules.cancelRecurring();
    }
  }

  @Override
  public boolean supportsAsyncExecution() {
    return false;
  }

  @Override
  public void stop() {
    if (closing) {
      schedules.drain(Duration.ofNanos(System.nanoTime() - closedAt), schedulerWait());
    }
  }

  /** Right after the schedulers, whose own wait thereby counts towards the drain time. */
  @Override
  public int getPhase() {
    int last = ExecutorConfigurationSupport.DEFAULT_PHASE;
    for (Object scheduler : schedulers()) {
      if (scheduler instanceof Phased phased) {
        last = Math.min(last, phased.getPhase());
      }
    }
    return last == Integer.MIN_VALUE ? last : last - 1;
  }

  /** Spring does not tell which scheduler runs a task, so the longest wait counts for all. */
  Duration schedulerWait() {
    return schedulers().stream()
        .map(SpringInternals::terminationWait)
        .max(Comparator.naturalOrder())
        .orElse(Duration.ZERO);
  }

  private List<Object> schedulers() {
    List<Object> all = new ArrayList<>(otherSchedulers);
    for (String name : factory.getSingletonNames()) {
      Object bean = factory.isCurrentlyInCreation(name) ? null : factory.getSingleton(name);
      if (bean instanceof TaskScheduler || bean instanceof ScheduledExecutorFactoryBean) {
        all.add(bean);
      }
    }
    return all.stream().map(ContextDrain::undecorated).toList();
  }

  private static Object undecorated(Object scheduler) {
    Object target = JobBeans.withoutProxies(scheduler);
    return target instanceof SingletonTaskScheduler decorator
        ? undecorated(decorator.delegate)
        : target;
  }

  @Override
  public void start() {}

  @Override
  public boolean isRunning() {
    return true;
  }
}
