package dev.soloist;

import org.jspecify.annotations.Nullable;

/**
 * Work that runs under a lock.
 *
 * @param <T> its result
 * @param <E> what it may throw
 */
@FunctionalInterface
public interface LockTask<T extends @Nullable Object, E extends Throwable> {
  /** Does the work. The caller releases the lease afterwards. */
  T run(Lease lease) throws E;
}
