/**
 * Locks in PostgreSQL, as {@linkplain dev.soloist.postgres.PostgresLockStore leases} or, from a
 * {@code postgres-advisory://} URL, as advisory locks; and {@linkplain
 * dev.soloist.postgres.PostgresFence fencing} for writes to PostgreSQL under any store's lock.
 */
@NullMarked
package dev.soloist.postgres;

import org.jspecify.annotations.NullMarked;
