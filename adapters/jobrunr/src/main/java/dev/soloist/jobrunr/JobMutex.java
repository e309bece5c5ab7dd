package dev.soloist.jobrunr;

import dev.soloist.Lease;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a JobRunr job under a lock that all servers share. A job that finds it taken, or the store
 * down, is scheduled again without using a retry. The job reads its lease with {@link
 * Lease#current}.
 *
 * <p>Put it on the public method that JobRunr calls, or on a class for all of its jobs; a method's
 * wins. Overriding methods and subclasses inherit it. It does not guard a direct call of the
 * method. A job whose annotation is wrong, or whose server has no {@link JobMutexFilter}, fails
 * without running.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface JobMutex {

  /**
   * The lock's name. {@code %0} stands for the job's first argument, {@code %0.customer.id} for a
   * property of it, and {@code %%} for a percent sign.
   */
  String value();

  /** How many jobs may hold the name at once. All that share a name must give the same number. */
  int permits() default 1;

  /** How long the lock outlives a crashed server, such as {@code 30s}. Default: the locker's. */
  String lease() default "";

  /** How long the job may run before it loses the lock. Default: the locker's. */
  String maxHold() default "";

  /** Whether a lost lease interrupts the job, which then fails and uses a retry. */
  boolean interruptOnLoss() default true;
}
