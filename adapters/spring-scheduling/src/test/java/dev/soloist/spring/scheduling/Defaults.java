package dev.soloist.spring.scheduling;

import dev.soloist.JobOptions;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** An application's options for every job. */
record Defaults(JobOptions options) implements BeanFactoryPostProcessor {
  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory factory) {
    factory.registerSingleton(JobBeans.DEFAULTS, options);
  }
}
