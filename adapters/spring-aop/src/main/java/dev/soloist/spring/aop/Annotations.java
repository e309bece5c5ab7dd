package dev.soloist.spring.aop;

import static java.util.Objects.requireNonNull;

import dev.soloist.LockOptions;
import dev.soloist.LossPolicy;
import dev.soloist.spi.Settings;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/** Finds the annotations, and reads each into a {@link LockedMethod} once. */
final class Annotations {
  private static final ClassValue<Set<Method>> LOCKED_METHODS =
      new ClassValue<>() {
        @Override
        protected Set<Method> computeValue(Class<?> type) {
          ReflectionUtils.MethodFilter locked = Annotations::isLocked;
          return AnnotationUtils.isCandidateClass(type, DistributedLock.class)
              ? MethodIntrospector.selectMethods(type, locked)
              : Set.of();
        }
      };

  private final Map<Method, LockedMethod> read = new ConcurrentHashMap<>();
  private final ConfigurableListableBeanFactory beans;
  private final Environment environment;

  Annotations(ConfigurableListableBeanFactory beans, Environment environment) {
    this.beans = beans;
    this.environment = environment;
  }

  static Set<Method> lockedMethods(Class<?> type) {
    return LOCKED_METHODS.get(ClassUtils.getUserClass(type));
  }

  static boolean isLocked(Method method) {
    return !find(method).isEmpty();
  }

  /** Returns the annotations nearest to the method: its own, or else those that it inherits. */
  static List<MergedAnnotation<?>> find(Method method) {
    MergedAnnotations all =
        MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
    List<MergedAnnotation<?>> found =
        Stream.<MergedAnnotation<?>>concat(
                all.stream(DistributedLock.class), all.stream(DistributedSemaphore.class))
            .toList();
    int nearest = found.stream().mapToInt(MergedAnnotation::getAggregateIndex).min().orElse(0);
    return found.stream().filter(each -> each.getAggregateIndex() == nearest).toList();
  }

  LockedMethod read(Method method) {
    return read.computeIfAbsent(
        method,
        unread -> {
          try {
            return parse(method);
          } catch (RuntimeException e) {
            throw LockedMethod.refusal(method, String.valueOf(e.getMessage()), e);
          }
        });
  }

  /** Handlers may be beans that need the locked bean, so they are looked up after all beans. */
  void resolveHandlers() {
    List.copyOf(read.values()).forEach(locked -> requireNonNull(locked.skipHandler().get()));
  }

  private LockedMethod parse(Method method) {
    List<MergedAnnotation<?>> found = find(method);
    if (found.size() > 1) {
      throw new IllegalArgumentException(
          "it has several lock annotations. Keep one, and take the other in a bean that it calls");
    }
    MergedAnnotation<?> annotation = found.get(0);
    Method annotated = annotation.getSource() instanceof Method source ? source : method;
    KeyTemplate key = new KeyTemplate(text(annotation, "key"), method, annotated, beans);
    LossPolicy lossPolicy = annotation.getEnum("onLeaseExpired", LossPolicy.class);
    String site = ClassUtils.getShortName(method.getDeclaringClass()) + "." + method.getName();
    LockOptions options =
        LockOptions.defaults()
            .withLabel(key.constant().orElse(site))
            .withAutoRenew(annotation.getBoolean("autoRenew"))
            .withLossPolicy(lossPolicy);
    String wait = text(annotation, "waitTime");
    if (!wait.isBlank()) {
      options = options.withWait(Settings.duration("waitTime", wait));
    }
    String lease = text(annotation, "leaseTime");
    if (!lease.isBlank()) {
      options =
          options.withLease(Settings.positive("leaseTime", Settings.duration("leaseTime", lease)));
    }
    boolean reader = false;
    if (annotation.getType() == DistributedSemaphore.class) {
      options = options.withPermits(permits(annotation));
    } else {
      reader = annotation.getEnum("type", LockType.class) == LockType.READ;
      options = reader ? options.shared() : options.exclusive();
    }
    return new LockedMethod(
        method,
        key,
        options,
        reader,
        lossPolicy == LossPolicy.THROW,
        Returns.of(method),
        handler(annotation, method));
  }

  private int permits(MergedAnnotation<?> annotation) {
    int number = annotation.getInt("permits");
    String text = text(annotation, "permitsString");
    if (text.isBlank()) {
      return number;
    }
    if (number != 0) {
      throw new IllegalArgumentException("set permits or permitsString, not both");
    }
    return Settings.integer("permitsString", text);
  }

  private Supplier<SkipHandler> handler(MergedAnnotation<?> annotation, Method method) {
    String name = text(annotation, "skipHandlerBean").strip();
    Class<?> type = annotation.getClass("skipHandler");
    if (!name.isEmpty() && type != SkipHandler.Throw.class) {
      throw new IllegalArgumentException("set skipHandler or skipHandlerBean, not both");
    }
    return SingletonSupplier.of(
        () -> {
          try {
            if (!name.isEmpty()) {
              return beans.getBean(name, SkipHandler.class);
            }
            Object bean = beans.getBeanProvider(type).getIfAvailable();
            return (SkipHandler) (bean != null ? bean : beans.createBean(type));
          } catch (BeansException e) {
            throw LockedMethod.refusal(
                method, "its skip handler is unusable: " + e.getMessage(), e);
          }
        });
  }

  /** The factory's resolvers may leave an unknown placeholder as it is; the environment won't. */
  private String text(MergedAnnotation<?> annotation, String attribute) {
    return environment.resolveRequiredPlaceholders(
        requireNonNull(beans.resolveEmbeddedValue(annotation.getString(attribute)), attribute));
  }
}
