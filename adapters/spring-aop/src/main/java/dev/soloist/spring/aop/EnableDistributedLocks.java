package dev.soloist.spring.aop;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.context.annotation.Import;

/**
 * Makes {@link DistributedLock} and {@link DistributedSemaphore} take effect on this context's
 * beans. It needs a {@link dev.soloist.Locker} bean. Stating it more than once is harmless.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@Import(LocksRegistrar.class)
public @interface EnableDistributedLocks {

  /**
   * Whether to proxy by subclass even where a bean has interfaces. As with Spring's own
   * annotations, true applies to every proxy in the context.
   */
  boolean proxyTargetClass() default false;
}
