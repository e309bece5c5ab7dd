package dev.soloist.spring.scheduling;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanNameAware;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationContextAware;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.Lifecycle;
import org.springframework.context.Phased;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.GenericApplicationListenerAdapter;
import org.springframework.core.ResolvableType;
import org.springframework.scheduling.TaskScheduler;

/** Does for a decorated scheduler what the context would do if the scheduler were its bean. */
final class DelegateLifecycle implements SmartLifecycle {
  /** Null where the context looks after the scheduler itself. */
  private volatile @Nullable TaskScheduler owned;

  private @Nullable String beanName;

  DelegateLifecycle(TaskScheduler delegate) {
    this.owned = delegate;
  }

  void setBeanName(String name) {
    this.beanName = name;
  }

  void initialize(@Nullable ApplicationContext context) throws Exception {
    if (isBeanOf(context)) {
      owned = null;
    }
    if (beanName != null && owned instanceof BeanNameAware aware) {
      aware.setBeanName(beanName);
    }
    if (context != null && owned instanceof ApplicationContextAware aware) {
      aware.setApplicationContext(context);
    }
    if (owned instanceof InitializingBean bean) {
      bean.afterPropertiesSet();
    }
  }

  @SuppressWarnings("ReferenceEquality") // The very object, not an equal one.
  private boolean isBeanOf(@Nullable ApplicationContext context) {
    if (!(context instanceof ConfigurableApplicationContext configurable)) {
      return false;
    }
    ConfigurableListableBeanFactory beans = configurable.getBeanFactory();
    return Arrays.stream(beans.getSingletonNames())
            .anyMatch(
                name -> !beans.isCurrentlyInCreation(name) && beans.getSingleton(name) == owned)
        || isBeanOf(context.getParent());
  }

  void publish(ApplicationEvent event) {
    if (owned instanceof ApplicationListener<?> listener) {
      GenericApplicationListenerAdapter adapter = new GenericApplicationListenerAdapter(listener);
      if (adapter.supportsEventType(ResolvableType.forInstance(event))) {
        adapter.onApplicationEvent(event);
      }
    }
  }

  @Override
  public void start() {
    if (owned instanceof Lifecycle lifecycle) {
      lifecycle.start();
    }
  }

  @Override
  public void stop() {
    if (owned instanceof Lifecycle lifecycle) {
      lifecycle.stop();
    }
  }

  @Override
  public void stop(Runnable callback) {
    if (owned instanceof SmartLifecycle lifecycle) {
      lifecycle.stop(callback);
    } else {
      SmartLifecycle.super.stop(callback);
    }
  }

  @Override
  public boolean isRunning() {
    return owned instanceof Lifecycle lifecycle && lifecycle.isRunning();
  }

  @Override
  public int getPhase() {
    return owned instanceof Phased phased ? phased.getPhase() : DEFAULT_PHASE;
  }

  void destroy() throws Exception {
    if (owned instanceof DisposableBean bean) {
      bean.destroy();
    } else if (owned instanceof AutoCloseable closeable) {
      closeable.close();
    }
  }
}
