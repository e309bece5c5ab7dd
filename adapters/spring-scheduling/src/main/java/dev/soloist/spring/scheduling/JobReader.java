package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNullElse;

import dev.soloist.JobGuard;
import dev.soloist.JobOptions;
import dev.soloist.spi.Settings;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;

/** Decides whether a task is guarded, and under which name and options. */
final class JobReader {
  private static final Duration ONCE_WITHIN = Duration.ofMinutes(5);

  private final JobGuard guard;
  private final Predicate<Method> alsoGuard;
  private final boolean refuseUnnamed;
  private volatile @Nullable ApplicationContext context;

  private JobReader(JobGuard guard, Predicate<Method> alsoGuard, boolean refuseUnnamed) {
    this.guard = guard;
    this.alsoGuard = alsoGuard;
    this.refuseUnnamed = refuseUnnamed;
  }

  static JobReader ofAllTasks(JobGuard guard) {
    return new JobReader(guard, method -> true, true);
  }

  static JobReader ofChosenTasks(JobGuard guard, Predicate<Method> alsoGuard) {
    return new JobReader(guard, alsoGuard, false);
  }

  void setContext(ApplicationContext context) {
    this.context = context;
  }

  /** Returns null for a task that runs on every replica. */
  @Nullable Job read(Runnable task) {
    try {
      Runnable inner = SpringInternals.unwrap(task);
      if (inner instanceof SingletonTask named) {
        return readNamed(named, task);
      }
      ScheduledMethod method = ScheduledMethod.behind(task).orElse(null);
      if (method != null) {
        return method.isGuarded(alsoGuard) ? readMethod(method, task) : null;
      }
      if (refuseUnnamed
          && !AnnotatedElementUtils.hasAnnotation(inner.getClass(), EveryReplica.class)) {
        throw new IllegalArgumentException(
            "it has no name that is the same on every replica; wrap it in"
                + " SingletonTask.named(name, task), or in SingletonTask.everyReplica(task)");
      }
      return null;
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "Cannot guard " + Settings.printable(task.toString()) + ": " + e.getMessage(), e);
    }
  }

  private Job readNamed(SingletonTask named, Runnable task) {
    // A registrar adds a one-shot's delay to the local time, so no two replicas agree on the sum.
    Duration onceWithin =
        named.onceWithin == null && SpringInternals.isRegistered(task)
            ? ONCE_WITHIN
            : named.onceWithin;
    return new Job(
        named.name,
        customize(named.name, named.options),
        task,
        schedule -> named.schedule,
        onceWithin,
        null);
  }

  private Job readMethod(ScheduledMethod method, Runnable task) {
    SingletonJob settings =
        requireNonNullElse(
            method.settings(), AnnotationUtils.synthesizeAnnotation(SingletonJob.class));
    String name = resolve(settings.name()).strip();
    if (name.isEmpty()) {
      name = defaultName(method);
    }
    JobOptions options =
        JobOptions.defaults()
            .with("lease", resolve(settings.lease()))
            .with("minHold", resolve(settings.minHold()))
            .with("maxHold", resolve(settings.maxHold()))
            .with("overlap", resolve(settings.overlap()))
            .with("wait", resolve(settings.waitTime()))
            .with("permits", resolve(settings.permits()))
            .with("maxAttempts", resolve(settings.maxAttempts()));
    String window = resolve(settings.onceWithin());
    // A lone schedule keeps the default id, so that old and new replicas still share their claims
    // during a deploy that edits it.
    boolean repeated = method.schedules().size() > 1;
    return new Job(
        name,
        customize(name, options),
        task,
        schedule -> repeated ? schedule : null,
        window.isBlank() ? ONCE_WITHIN : Settings.duration("onceWithin", window),
        reactiveOrNull(method, SpringInternals.unwrap(task)));
  }

  /** Refuses a method whose work outlives its call, unless the end of that work can be seen. */
  private static @Nullable ReactiveMethod reactiveOrNull(ScheduledMethod method, Runnable inner) {
    Class<?> result = method.method().getReturnType();
    if (method.isAnnotated(Async.class)
        || Future.class.isAssignableFrom(result)
        || CompletionStage.class.isAssignableFrom(result)) {
      throw new IllegalArgumentException(
          "it returns before its work ends, so the lock would be released too early. Do the work in"
              + " the method, without @Async or a future (a scheduler with more threads keeps other"
              + " jobs on time), or mark it @EveryReplica");
    }
    if (!SpringInternals.isReactive(inner)) {
      return null;
    }
    if (!ClassUtils.isPresent("reactor.core.publisher.Flux", JobReader.class.getClassLoader())) {
      throw new IllegalArgumentException(
          "a reactive method is followed to its end with Reactor; add io.projectreactor:reactor-core");
    }
    return new ReactiveMethod(inner);
  }

  private static String defaultName(ScheduledMethod method) {
    Class<?> type = method.type();
    if (type.getCanonicalName() == null || Proxy.isProxyClass(type)) {
      throw new IllegalArgumentException(
          "the name of its class is generated, and may differ between replicas; set"
              + " @SingletonJob(name = ...)");
    }
    return method.toString();
  }

  private JobOptions customize(String name, JobOptions declared) {
    JobOptions options = declared;
    ApplicationContext beans = context;
    if (beans != null) {
      for (JobOptionsCustomizer customizer :
          beans.getBeanProvider(JobOptionsCustomizer.class).orderedStream().toList()) {
        options = customizer.customize(name, options);
      }
    }
    guard.validate(name, options);
    return options;
  }

  private String resolve(String text) {
    String value =
        context instanceof ConfigurableApplicationContext beans
            ? requireNonNullElse(
                new EmbeddedValueResolver(beans.getBeanFactory()).resolveStringValue(text), "")
            : text;
    if (value.contains("${")) {
      throw new IllegalArgumentException(
          "the placeholder in " + Settings.quote(text) + " has no value; define the property");
    }
    return value;
  }
}
