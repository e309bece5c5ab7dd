package dev.soloist.spring.scheduling;

import static java.util.Objects.requireNonNullElse;

import dev.soloist.JobOptions;
import dev.soloist.spi.Settings;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/** What a context's beans say about jobs, whatever has become of their tasks. */
final class JobBeans {
  /** For a scheduler outside any context. */
  static final JobBeans NONE = new JobBeans(new DefaultListableBeanFactory());

  /** The bean in which the Boot starter passes on {@code soloist.job-defaults}. */
  static final String DEFAULTS = "soloistJobDefaults";

  /** A method that is scheduled or marked, and the name of its bean. */
  record BeanMethod(String bean, ScheduledMethod method) {}

  private final ConfigurableListableBeanFactory factory;

  /** Listed once, so that no job's name depends on which lazy beans exist by then. */
  private final Supplier<List<BeanMethod>> methods = SingletonSupplier.of(this::findMethods);

  JobBeans(ConfigurableListableBeanFactory factory) {
    this.factory = factory;
  }

  List<BeanMethod> methods() {
    return methods.get();
  }

  long countBeansWith(ScheduledMethod method) {
    return methods().stream().filter(each -> each.method().equals(method)).count();
  }

  List<JobOptionsCustomizer> customizers() {
    return factory.getBeanProvider(JobOptionsCustomizer.class).orderedStream().toList();
  }

  /** Returns the options of every job that does not set them. */
  JobOptions defaults() {
    return factory.containsBean(DEFAULTS)
        ? factory.getBean(DEFAULTS, JobOptions.class)
        : JobOptions.defaults();
  }

  String resolve(String text) {
    return equals(NONE)
        ? text
        : requireNonNullElse(new EmbeddedValueResolver(factory).resolveStringValue(text), "");
  }

  /** As {@link #resolve}, but every placeholder must have a value. */
  String require(String text) {
    String value = resolve(text);
    if (value.contains("${")) {
      throw new IllegalArgumentException(
          "the placeholder in " + Settings.quote(text) + " has no value; define the property");
    }
    return value;
  }

  boolean isBeingCreated(String bean) {
    return factory.isCurrentlyInCreation(bean);
  }

  /** Returns whether the bean has one instance at a time, as in Spring Cloud's refresh scope. */
  boolean isReplaceable(String bean) {
    return factory.containsBeanDefinition(bean)
        && !factory.getMergedBeanDefinition(bean).isPrototype();
  }

  /** Returns the name of the bean that the task calls, or null if it cannot be told. */
  @SuppressWarnings("ReferenceEquality") // The very object, not an equal one.
  @Nullable String nameOf(MethodTask task) {
    Object target = withoutProxies(task.bean());
    Class<?> type = task.method().type();
    List<String> candidates = new ArrayList<>();
    for (String name : names().toList()) {
      if (isFinishedSingleton(name)) {
        if (withoutProxies(factory.getBean(name)) == target) {
          return name;
        }
      } else {
        Class<?> declared = factory.getType(name, false);
        if (declared != null
            && (ClassUtils.getUserClass(declared).isAssignableFrom(type)
                || declared.isInstance(task.bean()))) {
          candidates.add(name);
        }
      }
    }
    narrow(candidates, this::isBeingCreated);
    narrow(
        candidates, name -> isInItsScope(name) && withoutProxies(factory.getBean(name)) == target);
    return candidates.size() == 1 ? candidates.get(0) : null;
  }

  private static void narrow(List<String> candidates, Predicate<String> test) {
    if (candidates.size() > 1 && candidates.stream().anyMatch(test)) {
      candidates.removeIf(test.negate());
    }
  }

  private boolean isFinishedSingleton(String name) {
    return factory.containsSingleton(name) && !isBeingCreated(name) && !factory.isFactoryBean(name);
  }

  /** Only a bean with scheduled methods is asked for, since asking may create it. */
  private boolean isInItsScope(String name) {
    return isReplaceable(name)
        && !factory.isSingleton(name)
        && !isBeingCreated(name)
        && methods().stream().anyMatch(method -> method.bean().equals(name));
  }

  /** Returns the name by which the application knows a bean behind a scoped proxy. */
  static String visibleName(String bean) {
    return ScopedProxyUtils.isScopedTarget(bean)
        ? ScopedProxyUtils.getOriginalBeanName(bean)
        : bean;
  }

  static Object withoutProxies(Object bean) {
    Object target = AopProxyUtils.getSingletonTarget(bean);
    return target == null ? bean : withoutProxies(target);
  }

  /** Leaves out scoped proxies: Spring schedules the methods of their targets. */
  private Stream<String> names() {
    return Stream.of(factory.getBeanNamesForType(Object.class, true, false))
        .filter(name -> !name.startsWith(ConfigurableListableBeanFactory.FACTORY_BEAN_PREFIX))
        .filter(name -> !factory.containsLocalBean(ScopedProxyUtils.getTargetBeanName(name)));
  }

  private List<BeanMethod> findMethods() {
    return methodsThat(method -> method.settings() != null || !method.schedules().isEmpty());
  }

  /** A bean that does not exist yet counts by its declared type. */
  List<BeanMethod> methodsThat(Predicate<ScheduledMethod> wanted) {
    return names().flatMap(bean -> methodsOf(bean, wanted)).toList();
  }

  private Stream<BeanMethod> methodsOf(String bean, Predicate<ScheduledMethod> wanted) {
    Class<?> exposed = factory.getType(bean, false);
    if (exposed == null) {
      return Stream.empty();
    }
    Class<?> type =
        ClassUtils.getUserClass(
            Proxy.isProxyClass(exposed) && factory.isSingleton(bean) && !isBeingCreated(bean)
                ? AopProxyUtils.ultimateTargetClass(factory.getBean(bean))
                : exposed);
    if (!AnnotationUtils.isCandidateClass(type, SingletonJob.class)) {
      return Stream.empty();
    }
    ReflectionUtils.MethodFilter relevant = each -> wanted.test(new ScheduledMethod(type, each));
    return MethodIntrospector.selectMethods(type, relevant).stream()
        .map(method -> new BeanMethod(bean, new ScheduledMethod(type, method)));
  }
}
