package dev.soloist.spring.scheduling;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;
import org.springframework.scheduling.config.ScheduledTask;
import org.springframework.scheduling.config.Task;
import org.springframework.scheduling.support.CronTrigger;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Names the fields that {@link TaskLayers} and {@link SpringInternals} read, for Spring's AOT. */
final class ReflectionHints implements RuntimeHintsRegistrar {
  @Override
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
    for (Class<?> type :
        List.of(
            new Task(() -> {}).getRunnable().getClass(),
            ScheduledTask.class,
            CronTrigger.class,
            ExecutorConfigurationSupport.class,
            SimpleAsyncTaskExecutor.class)) {
      ReflectionUtils.doWithLocalFields(type, hints.reflection()::registerField);
    }
    if (ClassUtils.isPresent("org.reactivestreams.Publisher", loader)) {
      ReflectionUtils.doWithLocalFields(
          ClassUtils.resolveClassName(SpringInternals.SUBSCRIBER, loader),
          hints.reflection()::registerField);
    }
  }
}
