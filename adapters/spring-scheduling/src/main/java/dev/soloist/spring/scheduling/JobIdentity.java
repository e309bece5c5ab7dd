package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNullElse;

import dev.soloist.Firing;
import java.lang.reflect.Proxy;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How replicas know a job and its schedules.
 *
 * @param plainName the name that release 1 gave it, which knew of neither lock names nor beans
 * @param loneSchedule the id of its schedule if it has only one; null for the default id
 * @param repeatedSuffix set if it has several schedules: each one's id is its description and this
 */
record JobIdentity(
    String name,
    @Nullable String plainName,
    @Nullable String loneSchedule,
    @Nullable String repeatedSuffix,
    boolean sharesName) {
  private static final String DEFAULT_SCHEDULE = Firing.at(Instant.EPOCH).schedule();

  static JobIdentity of(SingletonTask task) {
    return new JobIdentity(task.name, task.name, task.schedule, null, false);
  }

  static JobIdentity of(ScheduledMethod method, @Nullable String bean, JobBeans beans) {
    String declared = declaredName(method, beans);
    String plain = declared.isEmpty() ? derivedName(method) : declared;
    String suffix = bean != null && beans.countBeansWith(method) > 1 ? "@" + bean : "";
    boolean repeated = method.schedules().size() > 1;
    String lock = declared.isEmpty() ? lockName(method, beans) : "";
    if (lock.isEmpty()) {
      if (plain == null) {
        throw new IllegalArgumentException(
            "the name of its class is generated, and may differ between replicas; set"
                + " @SingletonJob(name = ...)");
      }
      return new JobIdentity(plain + suffix, plain, null, repeated ? "" : null, false);
    }
    // ShedLock lets methods share a name. They share the job's lock then, but not their firings.
    boolean shared = beans.methods().stream().filter(other -> uses(other, lock, beans)).count() > 1;
    String lone = shared ? requireNonNullElse(plain, method.method().getName()) + suffix : null;
    return new JobIdentity(lock, plain, lone, repeated ? suffix : null, shared);
  }

  /**
   * Returns the id of a schedule, or null for the default one. A lone schedule's id does not depend
   * on its times, so that old and new replicas share their claims during a deploy that edits them.
   */
  @Nullable String scheduleId(String description) {
    return repeatedSuffix == null ? loneSchedule : description + repeatedSuffix;
  }

  /** Puts the firing on its schedule, and on the one that it would have if it were alone. */
  Firing onSchedule(Firing firing, String description) {
    String id = scheduleId(description);
    if (id == null) {
      return firing;
    }
    Firing own = firing.withSchedule(id);
    if (repeatedSuffix != null) {
      return own.withFormerSchedule(requireNonNullElse(loneSchedule, DEFAULT_SCHEDULE));
    }
    return sharesName ? own.withFormerSchedule(DEFAULT_SCHEDULE) : own;
  }

  private static String declaredName(ScheduledMethod method, JobBeans beans) {
    SingletonJob settings = method.settings();
    return settings == null ? "" : beans.require(settings.name()).strip();
  }

  /** Blank also where a placeholder has no value here, as outside an application context. */
  private static String lockName(ScheduledMethod method, JobBeans beans) {
    return method
        .lockName()
        .map(beans::resolve)
        .filter(name -> !name.isBlank() && !name.contains("${") && !name.contains("#{"))
        .orElse("");
  }

  private static @Nullable String derivedName(ScheduledMethod method) {
    Class<?> type = method.type();
    return type.getCanonicalName() == null || Proxy.isProxyClass(type) ? null : method.toString();
  }

  private static boolean uses(JobBeans.BeanMethod other, String name, JobBeans beans) {
    try {
      String declared = declaredName(other.method(), beans);
      return other.method().isMarked()
          && name.equals(declared.isEmpty() ? lockName(other.method(), beans) : declared);
    } catch (IllegalArgumentException e) {
      // That method's mistake is reported when it is scheduled.
      return false;
    }
  }
}
