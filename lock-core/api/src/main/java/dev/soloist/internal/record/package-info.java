/** The lock store that runs on any record store. */
@NullMarked
package dev.soloist.internal.record;

import org.jspecify.annotations.NullMarked;
