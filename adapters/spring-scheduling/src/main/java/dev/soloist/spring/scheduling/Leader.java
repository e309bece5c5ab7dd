package dev.soloist.spring.scheduling;

import dev.soloist.Election;
import dev.soloist.Lease;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Runs a singleton bean's method on one replica, for as long as that replica leads. The method is
 * the {@linkplain Election.Task task} of an {@link Election}: it has a thread of its own, is
 * interrupted on a loss and at shutdown, and is started afresh after it throws. If it returns, the
 * replica goes on leading.
 *
 * <p>The method returns {@code void}, and takes a {@link Lease} or nothing. It is called through
 * the bean's proxy. An annotation that cannot take effect stops start-up. Every attribute takes
 * placeholders, and a duration is written as {@code 30s} or {@code PT30S}.
 */
@Documented
@Reflective
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface Leader {

  /** The election's name in the store, which must be the same on every replica. */
  String name();

  /** How long a crashed leader keeps the others waiting. Default: the locker's, 30 s unless set. */
  String lease() default "";

  /** The pause before a replica whose term has ended is a candidate again. Default: 1 s. */
  String backOff() default "";

  /** What that pause doubles up to while the method keeps throwing. Default: 30 s. */
  String maxBackOff() default "";
}
