package dev.soloist.spring.scheduling;

import dev.soloist.Locker;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.context.annotation.Import;
import org.springframework.scheduling.annotation.EnableScheduling;

/**
 * Turns on scheduling, and guards the methods marked {@link SingletonJob} (or ShedLock's {@code
 * SchedulerLock}) with the context's {@link Locker} bean. Scheduler beans and all other tasks stay
 * as they are. Also runs the methods marked {@link Leader}.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@EnableScheduling
@Import(SingletonSchedulingConfiguration.class)
public @interface EnableSingletonScheduling {}
