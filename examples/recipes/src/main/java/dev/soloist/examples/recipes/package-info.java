/** The manual's snippets. A test keeps the pages and these sources the same. */
@NullMarked
package dev.soloist.examples.recipes;

import org.jspecify.annotations.NullMarked;
