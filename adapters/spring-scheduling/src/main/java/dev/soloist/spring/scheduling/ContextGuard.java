package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNull;

import dev.soloist.JobGuard;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;

/**
 * Guards the tasks of one application context on their way out of Spring's registrar, for all its
 * configurers and decorators. No choice of a scheduler can then lead a job past its guard.
 */
final class ContextGuard {
  private static final Logger LOG = System.getLogger(SingletonTaskScheduler.class.getName());
  private static final String BEAN = "soloistContextGuard";
  private static final String DRAIN = "soloistJobDrain";
  private static final String LAST_CONFIGURER = "soloistLastSchedulingConfigurer";

  final JobReader reader;
  final Schedules schedules = new Schedules();
  private final ConfigurableListableBeanFactory factory;
  private final JobBeans beans;
  private final ContextDrain drain;
  private final StartupChecks checks;
  private final List<Configurer> configurers = new CopyOnWriteArrayList<>();
  private final List<SingletonTaskScheduler> decorators = new CopyOnWriteArrayList<>();

  private record Configurer(JobGuard guard, Predicate<Method> alsoGuard) {}

  private ContextGuard(ConfigurableApplicationContext context) {
    factory = context.getBeanFactory();
    beans = new JobBeans(factory);
    reader = new JobReader(beans);
    drain = new ContextDrain(context, factory, schedules);
    checks = new StartupChecks(factory, beans, this::mustGuard);
  }

  static synchronized ContextGuard of(ApplicationContext any) {
    ConfigurableApplicationContext context = (ConfigurableApplicationContext) any;
    ConfigurableListableBeanFactory factory = context.getBeanFactory();
    if (!factory.containsSingleton(BEAN)) {
      ContextGuard guard = new ContextGuard(context);
      factory.registerSingleton(BEAN, guard);
      factory.registerSingleton(DRAIN, guard.drain);
      context.addApplicationListener(guard.drain);
    }
    return (ContextGuard) requireNonNull(factory.getSingleton(BEAN));
  }

  void addConfigurer(JobGuard guard, Predicate<Method> alsoGuard) {
    configurers.add(new Configurer(guard, alsoGuard));
  }

  void addDecorator(SingletonTaskScheduler decorator) {
    decorators.add(decorator);
  }

  /** Runs when the singletons exist, and no task is scheduled yet. */
  void prepare() {
    if (factory.containsSingleton(LAST_CONFIGURER)) {
      return;
    }
    checks.checkAnnotations();
    LeaderElections.requireWhereNeeded(factory);
    // Spring would create lazy ones with a scheduler in place that guards nothing yet.
    factory.getBeansOfType(SchedulingConfigurer.class);
    // Among configurers without an order, one that is registered by hand comes last.
    factory.registerSingleton(LAST_CONFIGURER, (SchedulingConfigurer) this::configureLast);
  }

  private void configureLast(ScheduledTaskRegistrar registrar) {
    checks.requireLast(LAST_CONFIGURER);
    install(registrar);
    // Reads now what the shutdown will read, so that a Spring without those fields fails now.
    drain.schedulerWait();
    for (JobBeans.BeanMethod idle : checks.requireGuardable()) {
      try {
        reader.announce(idle);
      } catch (IllegalArgumentException e) {
        LOG.log(Level.DEBUG, () -> idle.method() + " could not be scheduled as it is", e);
      }
    }
  }

  /** Puts the guard before the registrar's scheduler, unless it is there. */
  void install(ScheduledTaskRegistrar registrar) {
    TaskScheduler scheduler = registrar.getScheduler();
    if (scheduler == null) {
      throw new IllegalStateException(
          "A SchedulingConfigurer has set the scheduler to null; set a scheduler, or leave it");
    }
    if (!(scheduler instanceof GuardingScheduler)) {
      drain.include(scheduler);
      registrar.setTaskScheduler(
          new GuardingScheduler(scheduler, task -> read(task, scheduler), schedules));
    }
  }

  private @Nullable Job read(Runnable task, TaskScheduler scheduler) {
    Runnable core = TaskLayers.core(task);
    ScheduledMethod method = MethodTask.behind(task).map(MethodTask::method).orElse(null);
    if (method == null && !(core instanceof SingletonTask)) {
      if (!TaskLayers.runsOnEveryReplica(core)) {
        checks.requireNoJobBehind(task);
      }
      return null;
    }
    JobGuard guard = guardOf(task, method, scheduler);
    return guard == null ? null : reader.read(task, guard);
  }

  /** The method is null for a named task. */
  private @Nullable JobGuard guardOf(
      Runnable task, @Nullable ScheduledMethod method, TaskScheduler scheduler) {
    for (Configurer configurer : configurers) {
      if (method == null || method.isGuarded(configurer.alsoGuard())) {
        return configurer.guard();
      }
    }
    if ((method != null && !method.isGuarded(any -> true))
        || (decorators.isEmpty() && !(scheduler instanceof SingletonTaskScheduler))) {
      return null;
    }
    SingletonTaskScheduler decorator = Probe.send(scheduler, task).decorator();
    if (decorator != null) {
      return decorator.guard;
    }
    if (method == null || method.isMarked()) {
      return decorators.get(0).guard;
    }
    LOG.log(
        Level.WARNING,
        task
            + " runs on every replica, because its scheduler is not a SingletonTaskScheduler."
            + " Wrap that scheduler too, or mark the method @SingletonJob or @EveryReplica");
    return null;
  }

  private boolean mustGuard(ScheduledMethod method) {
    return method.isMarked()
        || configurers.stream().anyMatch(configurer -> method.isGuarded(configurer.alsoGuard()));
  }
}
