/**
 * Locks ({@link dev.soloist.Locker}) and jobs that run once per firing ({@link
 * dev.soloist.JobGuard}). Every type is safe to use from several threads.
 */
@NullMarked
package dev.soloist;

import org.jspecify.annotations.NullMarked;
