/**
 * Meters ({@link dev.soloist.micrometer.LockMeters}) and spans ({@link
 * dev.soloist.micrometer.ObservationTracer}) for a locker.
 */
@NullMarked
package dev.soloist.micrometer;

import org.jspecify.annotations.NullMarked;
