/**
 * Runs Quartz jobs on one replica, once per firing. Start at {@link
 * dev.soloist.quartz.SingletonJobListener}, or at {@link dev.soloist.quartz.SingletonJobPlugin} for
 * quartz.properties.
 */
@NullMarked
package dev.soloist.quartz;

import org.jspecify.annotations.NullMarked;
