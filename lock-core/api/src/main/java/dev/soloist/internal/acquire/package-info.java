/** Asking the store for a lock, and waiting for it. */
@NullMarked
package dev.soloist.internal.acquire;

import org.jspecify.annotations.NullMarked;
