/** The log, threads and store calls that every layer of the engine uses. */
@NullMarked
package dev.soloist.internal.support;

import org.jspecify.annotations.NullMarked;
