package dev.soloist.spring.boot;

import static org.springframework.util.StringUtils.hasText;

import dev.soloist.JobOptions;
import dev.soloist.spi.Settings;
import dev.soloist.spring.scheduling.DynamicJobs;
import dev.soloist.spring.scheduling.JobOptionsCustomizer;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.context.ApplicationListener;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Applies the job properties for every scheduler, and refuses those that no job took up. */
@Order(Ordered.LOWEST_PRECEDENCE)
final class JobSettings
    implements JobOptionsCustomizer, ApplicationListener<AvailabilityChangeEvent<ReadinessState>> {
  private final ConfigurableListableBeanFactory beans;
  private final JobOptions defaults;
  private final Map<String, JobOptions> overrides = new TreeMap<>();
  private final Set<String> seen = ConcurrentHashMap.newKeySet();
  private final List<Supplier<List<String>>> idleJobs = new CopyOnWriteArrayList<>();

  /** Whether the check is still to come. After it, no further name is kept. */
  private volatile boolean checking;

  JobSettings(SoloistProperties properties, ConfigurableListableBeanFactory beans) {
    this.beans = beans;
    if (hasText(properties.jobDefaults().formerName())) {
      throw new SetupException(
          "soloist.job-defaults.former-name would give every job the same former name.",
          "Set it for one job, as soloist.jobs.NAME.former-name.");
    }
    defaults = SetupException.blaming("soloist.job-defaults", properties.jobDefaults()::toOptions);
    properties
        .jobs()
        .forEach(
            (key, job) -> overrides.put(key, SetupException.blaming(path(key), job::toOptions)));
    checking = properties.enabled() && properties.scheduling().mode() != SoloistProperties.Mode.OFF;
  }

  @Override
  public JobOptions customize(String job, JobOptions declared) {
    if (checking) {
      seen.add(job);
    }
    return override(PropertyReader.flat(job)).orElse(override(job)).orElse(declared);
  }

  JobOptions defaults() {
    return defaults;
  }

  /** Returns whether properties name this job. */
  boolean hasProperties(String job) {
    return overrides.containsKey(job) || overrides.containsKey(PropertyReader.flat(job));
  }

  private JobOptions override(String key) {
    return overrides.getOrDefault(key, JobOptions.defaults());
  }

  /** Adds a source of jobs that exist, but have no schedule yet. */
  void alsoKnow(Supplier<List<String>> names) {
    idleJobs.add(names);
  }

  /** Comes after runners and listeners for the ready event, which may schedule jobs too. */
  @Override
  public void onApplicationEvent(AvailabilityChangeEvent<ReadinessState> event) {
    if (checking && event.getState() == ReadinessState.ACCEPTING_TRAFFIC) {
      checking = false;
      if (!overrides.isEmpty()) {
        Set<String> jobs = new TreeSet<>(seen);
        idleJobs.forEach(names -> jobs.addAll(names.get()));
        overrides.keySet().forEach(key -> requireOneMatch(key, jobs));
      }
    }
  }

  private void requireOneMatch(String key, Set<String> jobs) {
    List<String> matches =
        jobs.stream()
            .filter(job -> key.equals(job) || key.equals(PropertyReader.flat(job)))
            .toList();
    if (matches.isEmpty() && usesDynamicJobs()) {
      SoloistAutoConfiguration.LOG.log(
          Level.WARNING,
          path(key) + " matches no job yet. It applies if DynamicJobs is given one of that name");
    } else if (matches.isEmpty()) {
      throw new SetupException(
          path(key) + " matches no guarded job. The jobs are " + jobs + ".",
          "Correct the name, or set the property only where the job exists. Add a job"
              + " that is made after start-up with DynamicJobs.");
    }
    if (matches.size() > 1) {
      throw new SetupException(
          path(key) + " matches several jobs: " + matches + ".",
          "Give them names that differ in more than punctuation and letter case.");
    }
  }

  private boolean usesDynamicJobs() {
    return Stream.of(beans.getBeanNamesForType(DynamicJobs.class, false, false))
        .anyMatch(beans::containsSingleton);
  }

  private static String path(String key) {
    return "soloist.jobs[" + Settings.printable(key) + "]";
  }

  @Override
  public boolean supportsAsyncExecution() {
    return false;
  }
}
