package dev.soloist.jobrunr;

import static java.lang.System.Logger.Level.WARNING;
import static org.jobrunr.utils.reflection.ReflectionUtils.findMethod;
import static org.jobrunr.utils.reflection.ReflectionUtils.getValueFromFieldOrProperty;
import static org.jobrunr.utils.reflection.ReflectionUtils.getValueFromGetMethod;

import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jobrunr.jobs.Job;
import org.jobrunr.server.BackgroundJobServer;
import org.jobrunr.server.JobActivator;
import org.jobrunr.server.runner.BackgroundJobWithIocRunner;
import org.jspecify.annotations.Nullable;

/**
 * Finds each job method's annotation, once per server. A job may name only an interface while the
 * annotation is on the bean behind it, so the server's container is asked for that bean's class.
 */
final class Implementations {
  private static final System.Logger LOG = System.getLogger(JobMutexFilter.class.getName());

  private final Map<JobTarget, Optional<JobMutex>> known = new ConcurrentHashMap<>();

  @Nullable JobMutex annotationOf(JobTarget declared, Job job, BackgroundJobServer server) {
    Optional<JobMutex> annotation = known.get(declared);
    if (annotation == null) {
      JobActivator activator =
          job.getJobDetails().hasStaticFieldName() ? null : activatorOf(server, declared);
      Object bean = activator == null ? null : activator.activateJob(declared.type());
      JobTarget target =
          bean == null ? declared : new JobTarget(classBehind(bean), declared.method());
      Annotations.validate(target.type());
      for (Class<?> parameter : target.method().getParameterTypes()) {
        Annotations.refuseOnRequest(parameter);
      }
      annotation = Optional.ofNullable(Annotations.find(target));
      known.put(declared, annotation);
    }
    return annotation.orElse(null);
  }

  /** An interface proxy has none of its target's annotations. Spring's can name that target. */
  private static Class<?> classBehind(Object bean) {
    if (!Proxy.isProxyClass(bean.getClass())) {
      return bean.getClass();
    }
    return findMethod(bean.getClass(), "getDecoratedClass")
        .<Class<?>>map(method -> (Class<?>) getValueFromGetMethod(method, bean))
        .orElse(bean.getClass());
  }

  /** JobRunr has no accessor for it. */
  private static @Nullable JobActivator activatorOf(BackgroundJobServer server, JobTarget target) {
    try {
      Object runner =
          ((List<?>) getValueFromFieldOrProperty(server, "backgroundJobRunners"))
              .stream()
                  .filter(BackgroundJobWithIocRunner.class::isInstance)
                  .findAny()
                  .orElseThrow();
      return (JobActivator) getValueFromFieldOrProperty(runner, "jobActivator");
    } catch (RuntimeException e) {
      LOG.log(
          WARNING,
          "This version of JobRunr hides its JobActivator, so a @JobMutex on a subtype of "
              + target.type().getName()
              + " has no effect; put it on that type",
          e);
      return null;
    }
  }
}
