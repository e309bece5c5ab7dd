package dev.soloist.spring.aop;

import dev.soloist.LossPolicy;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method under a lock that all replicas share. The lock is taken before the method's
 * transaction begins, and released after it ends. For a {@code CompletionStage}, {@code Mono} or
 * {@code Flux}, and with {@code @Async}, it is held until the work completes or is cancelled. A
 * Kotlin {@code suspend} function needs {@code soloist-kotlin}.
 *
 * <p>Only calls through the bean's proxy are locked, so a call on {@code this} is not. An
 * annotation that cannot take effect stops start-up. Every text attribute takes placeholders.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface DistributedLock {

  /**
   * The lock's name: text in which each <code>#{...}</code> is SpEL over the arguments, as in
   * <code>payment-#{#orderId}</code>. An argument's value is never evaluated. If a part comes out
   * null or empty, the call fails with {@link IllegalArgumentException} and the method does not
   * run.
   */
  String key();

  /** Who else may hold the key at the same time. */
  LockType type() default LockType.REENTRANT;

  /**
   * How long to wait for a busy lock, such as {@code 5s} or {@code PT5S}. Default: as the locker
   * says, which unless set is not at all.
   */
  String waitTime() default "";

  /** How long the lock lasts without renewal. Default: as the locker says, 30 s unless set. */
  String leaseTime() default "";

  /** Whether the lease is renewed while the method runs. */
  boolean autoRenew() default true;

  /** What happens to the method's result if the lease ended before the method did. */
  LossPolicy onLeaseExpired() default LossPolicy.THROW;

  /**
   * Answers in the method's place when the lock is busy: the bean of this type if there is one, or
   * else a new instance with its dependencies injected.
   */
  Class<? extends SkipHandler> skipHandler() default SkipHandler.Throw.class;

  /** The name of a {@link SkipHandler} bean, in place of {@link #skipHandler}. */
  String skipHandlerBean() default "";
}
