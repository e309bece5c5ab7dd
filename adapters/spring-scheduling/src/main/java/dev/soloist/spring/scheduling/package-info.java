/**
 * Runs Spring's scheduled tasks on one replica, once per firing. Start with {@link
 * dev.soloist.spring.scheduling.SingletonTaskScheduler} to guard every task, or {@link
 * dev.soloist.spring.scheduling.EnableSingletonScheduling} to guard chosen ones.
 */
@NullMarked
package dev.soloist.spring.scheduling;

import org.jspecify.annotations.NullMarked;
