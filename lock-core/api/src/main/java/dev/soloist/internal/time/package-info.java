/** Monotonic time and alarms, real or manual. */
@NullMarked
package dev.soloist.internal.time;

import org.jspecify.annotations.NullMarked;
