package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNull;

import dev.soloist.JobGuard;
import dev.soloist.Locker;
import java.lang.reflect.Method;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationContextAware;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;

/**
 * The bean behind {@link EnableSingletonScheduling}. Declare one yourself, beside {@link
 * EnableScheduling}, to guard unmarked methods too without replacing the scheduler bean. Where
 * several apply to a task, it is guarded once.
 */
public final class SingletonSchedulingConfigurer
    implements SchedulingConfigurer,
        ApplicationContextAware,
        SmartInitializingSingleton,
        ApplicationListener<ContextRefreshedEvent> {

  private final JobGuard guard;
  private final Predicate<Method> alsoGuard;
  private @Nullable ApplicationContext context;

  /**
   * Makes a configurer that guards marked methods and {@link SingletonTask}s.
   *
   * @param alsoGuard picks further {@link Scheduled} methods; {@code method -> true} guards all
   *     that are not marked {@link EveryReplica}, those of libraries included
   */
  public SingletonSchedulingConfigurer(Locker locker, Predicate<Method> alsoGuard) {
    this.guard = locker.jobs();
    this.alsoGuard = requireNonNull(alsoGuard, "alsoGuard");
  }

  @Override
  public void setApplicationContext(ApplicationContext context) {
    this.context = context;
  }

  @Override
  public void afterSingletonsInstantiated() {
    StartupChecks.checkAnnotations(context());
  }

  @Override
  public void configureTasks(ScheduledTaskRegistrar registrar) {
    TaskScheduler scheduler = registrar.getScheduler();
    if (scheduler == null) {
      throw new IllegalStateException(
          "A SchedulingConfigurer has set the scheduler to null; set a scheduler, or leave it");
    }
    JobReader jobs = JobReader.ofChosenTasks(guard, alsoGuard);
    jobs.setContext(context());
    registrar.setTaskScheduler(new GuardingScheduler(scheduler, guard, jobs));
  }

  @Override
  public void onApplicationEvent(ContextRefreshedEvent event) {
    if (event.getApplicationContext().equals(context)) {
      StartupChecks.requireGuarded(context(), alsoGuard);
    }
  }

  @Override
  public boolean supportsAsyncExecution() {
    return false;
  }

  private ApplicationContext context() {
    return requireNonNull(context, "A SingletonSchedulingConfigurer must be a bean");
  }
}
