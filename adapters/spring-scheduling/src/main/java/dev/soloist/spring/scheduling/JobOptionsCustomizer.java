package dev.soloist.spring.scheduling;

import dev.soloist.JobOptions;
import org.springframework.core.Ordered;

/**
 * A bean that adjusts the options of every guarded task in its context, when the task is scheduled
 * or, for a method whose cron is off, at start-up. Several apply in their {@link Ordered order}. A
 * job that is named after ShedLock's lock or after its bean is customized first under the name that
 * it would have without these, and then under its own.
 *
 * <pre>{@code
 * (name, declared) -> overrides.getOrDefault(name, JobOptions.defaults()).orElse(declared)
 * }</pre>
 */
@FunctionalInterface
public interface JobOptionsCustomizer {

  /**
   * Returns the options to use.
   *
   * @param declared what {@link SingletonJob} or {@link SingletonTask} sets
   */
  JobOptions customize(String jobName, JobOptions declared);
}
