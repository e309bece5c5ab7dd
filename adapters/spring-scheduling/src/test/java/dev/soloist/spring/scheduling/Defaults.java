package dev.soloist.spring.scheduling;

import dev.soloist.JobOptions;

/** An application's options for every job. */
record Defaults(JobOptions defaults) implements JobOptionsCustomizer {
  @Override
  public JobOptions customize(String jobName, JobOptions declared) {
    return declared;
  }
}
