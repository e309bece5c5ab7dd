/**
 * For authors of stores and adapters. A store implements {@link dev.soloist.spi.LockStore};
 * applications do not need this package.
 */
@NullMarked
package dev.soloist.spi;

import org.jspecify.annotations.NullMarked;
