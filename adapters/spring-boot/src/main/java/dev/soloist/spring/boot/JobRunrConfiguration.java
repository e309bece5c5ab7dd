package dev.soloist.spring.boot;

import dev.soloist.Locker;
import dev.soloist.jobrunr.JobMutex;
import dev.soloist.jobrunr.JobMutexFilter;
import java.lang.System.Logger.Level;
import java.util.Arrays;
import org.jobrunr.server.BackgroundJobServer;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Gives each JobRunr server bean the locker, and checks the beans' {@link JobMutex} annotations.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(
    value = JobMutexFilter.class,
    name = "org.jobrunr.server.BackgroundJobPerformerFactory")
final class JobRunrConfiguration {

  /** JobRunr's own starter does not look for filter beans. */
  @Bean
  static Installer soloistJobRunrInstaller(BeanFactory beans) {
    return new Installer(beans);
  }

  static final class Installer implements BeanPostProcessor, PriorityOrdered {
    private final BeanFactory beans;

    Installer(BeanFactory beans) {
      this.beans = beans;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
      if (bean instanceof BackgroundJobServer server) {
        install(server, name);
        beans.getBean(SchedulerDrains.class).add(name, () -> JobMutexFilter.drain(server));
      }
      Class<?> type = AopProxyUtils.ultimateTargetClass(bean);
      if (hasMutex(type)) {
        JobMutexFilter.validate(type);
      }
      return bean;
    }

    private void install(BackgroundJobServer server, String name) {
      if (!server.isRunning()) {
        JobMutexFilter.install(server, beans.getBean(Locker.class));
        return;
      }
      // Safe: a server without the filter fails such a job instead of running it.
      SoloistAutoConfiguration.LOG.log(
          Level.WARNING,
          "The JobRunr server '"
              + name
              + "' is already running. Its @JobMutex jobs fail unless it was given a"
              + " JobMutexFilter");
    }

    private static boolean hasMutex(Class<?> type) {
      return AnnotatedElementUtils.hasAnnotation(type, JobMutex.class)
          || Arrays.stream(ReflectionUtils.getAllDeclaredMethods(type))
              .anyMatch(method -> AnnotatedElementUtils.hasAnnotation(method, JobMutex.class));
    }

    @Override
    public int getOrder() {
      return LOWEST_PRECEDENCE;
    }
  }
}
