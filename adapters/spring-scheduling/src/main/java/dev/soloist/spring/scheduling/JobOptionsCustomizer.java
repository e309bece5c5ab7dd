package dev.soloist.spring.scheduling;

import dev.soloist.JobOptions;
import org.springframework.core.Ordered;

/**
 * A bean that adjusts the options of every guarded task in its context, once, when the task is
 * scheduled. Several apply in their {@link Ordered order}.
 *
 * <pre>{@code
 * (name, declared) -> overrides.getOrDefault(name, JobOptions.defaults())
 *     .orElse(declared)
 *     .orElse(applicationDefaults)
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
