/**
 * Locks methods of Spring beans: {@link dev.soloist.spring.aop.DistributedLock} and {@link
 * dev.soloist.spring.aop.DistributedSemaphore}, switched on by {@link
 * dev.soloist.spring.aop.EnableDistributedLocks}.
 */
@NullMarked
package dev.soloist.spring.aop;

import org.jspecify.annotations.NullMarked;
