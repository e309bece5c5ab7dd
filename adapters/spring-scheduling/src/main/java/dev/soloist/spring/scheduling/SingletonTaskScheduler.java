package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNull;

import dev.soloist.JobGuard;
import dev.soloist.Locker;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanNameAware;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationContextAware;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ApplicationContextEvent;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.support.PeriodicTrigger;

/**
 * Makes each task of another scheduler run on one replica, once per firing. As the application's
 * scheduler bean, it guards every {@link Scheduled} method that is not marked {@link EveryReplica}:
 *
 * <pre>
 * &#64;Bean
 * TaskScheduler taskScheduler(Locker locker) {
 *   return new SingletonTaskScheduler(new ThreadPoolTaskScheduler(), locker);
 * }
 * </pre>
 *
 * <p>A task that is submitted in code must be a {@link SingletonTask}. One without a stable name,
 * or with the name of another, is refused with an {@link IllegalArgumentException}. If the store
 * fails, the failure goes to the delegate's error handler, the firing is tried again as its options
 * allow, and the schedule goes on.
 *
 * <p>As a bean, this initialises, starts, stops and destroys its delegate, unless the delegate is a
 * bean itself. It never closes the locker.
 */
public final class SingletonTaskScheduler
    implements TaskScheduler,
        BeanNameAware,
        ApplicationContextAware,
        InitializingBean,
        SmartInitializingSingleton,
        SmartLifecycle,
        ApplicationListener<ApplicationContextEvent>,
        DisposableBean {

  final TaskScheduler delegate;
  final JobGuard guard;
  private final DelegateLifecycle lifecycle;
  private volatile GuardingScheduler scheduler;
  private @Nullable ApplicationContext context;

  /** Decorates the scheduler, which keeps its threads, its clock and its error handler. */
  public SingletonTaskScheduler(TaskScheduler delegate, Locker locker) {
    this.delegate = requireNonNull(delegate, "delegate");
    this.guard = requireNonNull(locker, "locker").jobs();
    this.lifecycle = new DelegateLifecycle(delegate);
    this.scheduler = guarding(new JobReader(JobBeans.NONE), new Schedules());
  }

  private GuardingScheduler guarding(JobReader reader, Schedules schedules) {
    return new GuardingScheduler(
        delegate, task -> reader.readUnlessOptedOut(task, guard), schedules);
  }

  @Override
  public Clock getClock() {
    return scheduler.getClock();
  }

  /**
   * Runs the task once for each time that the trigger returns, so the trigger must return the same
   * times on every replica. A {@link PeriodicTrigger} is taken as a fixed rate or a fixed delay. If
   * the task has {@code catchUp}, a custom trigger is also asked about other times, on any thread,
   * and is refused if it shows a state or reads the system clock.
   */
  @Override
  public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
    if (trigger instanceof Probe probe) {
      probe.passes(this);
    }
    return scheduler.schedule(task, trigger);
  }

  /**
   * Runs the task once for this start time; see also {@link SingletonTask#onceWithin}. While the
   * job is busy or paused, or the store is down, the task waits without holding a thread.
   */
  @Override
  public ScheduledFuture<?> schedule(Runnable task, Instant startTime) {
    return scheduler.schedule(task, startTime);
  }

  /** As {@link #scheduleAtFixedRate(Runnable, Duration)}, but not before the start time. */
  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant startTime, Duration period) {
    return scheduler.scheduleAtFixedRate(task, startTime, period);
  }

  /**
   * Runs the task at each multiple of the period since the epoch, and at once for the current one
   * if no replica has claimed it.
   */
  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
    return scheduler.scheduleAtFixedRate(task, period);
  }

  /** As {@link #scheduleWithFixedDelay(Runnable, Duration)}, but not before the start time. */
  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable task, Instant startTime, Duration delay) {
    return scheduler.scheduleWithFixedDelay(task, startTime, delay);
  }

  /** Runs the task whenever the delay has passed since its last run ended, on any replica. */
  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
    return scheduler.scheduleWithFixedDelay(task, delay);
  }

  @Override
  public void setBeanName(String name) {
    lifecycle.setBeanName(name);
  }

  @Override
  public void setApplicationContext(ApplicationContext context) {
    this.context = context;
    ContextGuard shared = ContextGuard.of(context);
    shared.addDecorator(this);
    scheduler = guarding(shared.reader, shared.schedules);
  }

  @Override
  public void afterPropertiesSet() throws Exception {
    lifecycle.initialize(context);
  }

  @Override
  public void afterSingletonsInstantiated() {
    if (context != null) {
      ContextGuard.of(context).prepare();
    }
  }

  @Override
  public void onApplicationEvent(ApplicationContextEvent event) {
    lifecycle.publish(event);
  }

  @Override
  public boolean supportsAsyncExecution() {
    return false;
  }

  @Override
  public void start() {
    lifecycle.start();
  }

  @Override
  public void stop() {
    lifecycle.stop();
  }

  @Override
  public void stop(Runnable callback) {
    lifecycle.stop(callback);
  }

  @Override
  public boolean isRunning() {
    return lifecycle.isRunning();
  }

  @Override
  public int getPhase() {
    return lifecycle.getPhase();
  }

  /**
   * Cancels the coming firings, gives running jobs their drain time unless the context has done so,
   * and destroys the delegate unless it is a bean itself.
   */
  @Override
  public void destroy() throws Exception {
    scheduler.cancelAll();
    if (context == null) {
      scheduler.drain(SpringInternals.terminationWait(JobBeans.withoutProxies(delegate)));
    }
    lifecycle.destroy();
  }
}
