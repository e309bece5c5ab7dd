/**
 * The smallest program for each artifact. {@code scripts/check-install} builds each alone, outside
 * the checkout. Their argument is a store's URL.
 */
@NullMarked
package dev.soloist.release;

import org.jspecify.annotations.NullMarked;
