/** Runs the real core on a simulated clock, under seeded faults. */
@NullMarked
package dev.soloist.simulation;

import org.jspecify.annotations.NullMarked;
