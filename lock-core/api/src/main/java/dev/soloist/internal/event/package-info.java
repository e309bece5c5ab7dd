/** Logs, listeners and traces. */
@NullMarked
package dev.soloist.internal.event;

import org.jspecify.annotations.NullMarked;
