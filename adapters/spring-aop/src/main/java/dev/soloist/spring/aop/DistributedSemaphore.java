package dev.soloist.spring.aop;

import dev.soloist.LossPolicy;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Lets a set number of calls run at once, across all replicas. In all else it is a {@link
 * DistributedLock}; a thread that has a permit re-enters on that permit.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface DistributedSemaphore {

  /** See {@link DistributedLock#key}. */
  String key();

  /** How many may hold the key at once. Every user of the key must state the same number. */
  int permits() default 0;

  /** The number as text or a placeholder, in place of {@link #permits}. */
  String permitsString() default "";

  /** See {@link DistributedLock#waitTime}. */
  String waitTime() default "";

  /** See {@link DistributedLock#leaseTime}. */
  String leaseTime() default "";

  /** See {@link DistributedLock#autoRenew}. */
  boolean autoRenew() default true;

  /** See {@link DistributedLock#onLeaseExpired}. */
  LossPolicy onLeaseExpired() default LossPolicy.THROW;

  /** See {@link DistributedLock#skipHandler}. */
  Class<? extends SkipHandler> skipHandler() default SkipHandler.Throw.class;

  /** See {@link DistributedLock#skipHandlerBean}. */
  String skipHandlerBean() default "";
}
