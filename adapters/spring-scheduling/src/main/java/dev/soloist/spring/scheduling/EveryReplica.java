package dev.soloist.spring.scheduling;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.scheduling.annotation.Scheduled;

/**
 * Leaves a {@link Scheduled} method unguarded, so that it runs on every replica. On a class it
 * applies to each method without {@link SingletonJob}, and to the class as a {@link Runnable}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface EveryReplica {}
