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
import org.springframework.context.event.ContextRefreshedEvent;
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
 * fails, the firing does not run, the failure goes to the delegate's error handler, and the
 * schedule goes on.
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

  private final JobReader jobs;
  private final GuardingScheduler scheduler;
  private final DelegateLifecycle lifecycle;
  private @Nullable ApplicationContext context;

  /** Decorates the scheduler, which keeps its threads, its clock and its error handler. */
  public SingletonTaskScheduler(TaskScheduler delegate, Locker locker) {
    requireNonNull(delegate, "delegate");
    JobGuard guard = requireNonNull(locker, "locker").jobs();
    this.jobs = JobReader.ofAllTasks(guard);
    this.scheduler = new GuardingScheduler(delegate, guard, jobs);
    this.lifecycle = new DelegateLifecycle(delegate);
  }

  @Override
  public Clock getClock() {
    return scheduler.getClock();
  }

  /**
   * Runs the task once for each time that the trigger returns, so the trigger must return the same
   * times on every replica. A {@link PeriodicTrigger} is taken as a fixed rate or a fixed delay.
   */
  @Override
  public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
    return scheduler.schedule(task, trigger);
  }

  /** Runs the task once for this start time; see also {@link SingletonTask#onceWithin}. */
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
    jobs.setContext(context);
  }

  @Override
  public void afterPropertiesSet() throws Exception {
    lifecycle.initialize(context);
  }

  @Override
  public void afterSingletonsInstantiated() {
    if (context != null) {
      StartupChecks.checkAnnotations(context);
    }
  }

  @Override
  public void onApplicationEvent(ApplicationContextEvent event) {
    lifecycle.publish(event);
    ApplicationContext source = event.getApplicationContext();
    if (event instanceof ContextRefreshedEvent && source.equals(context)) {
      StartupChecks.requireGuarded(source, method -> false);
      StartupChecks.warnOfUnguarded(source);
    }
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

  /** Cancels the coming firings, and destroys the delegate unless it is a bean itself. */
  @Override
  public void destroy() throws Exception {
    scheduler.cancelAll();
    lifecycle.destroy();
  }
}
