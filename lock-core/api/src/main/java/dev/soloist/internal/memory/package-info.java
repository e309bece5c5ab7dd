/** The contents of the memory store. */
@NullMarked
package dev.soloist.internal.memory;

import org.jspecify.annotations.NullMarked;
