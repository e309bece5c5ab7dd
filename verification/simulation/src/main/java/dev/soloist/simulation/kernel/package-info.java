/**
 * Simulated time, processes and threads. One thread runs at a time, in an order set by the seed.
 */
@NullMarked
package dev.soloist.simulation.kernel;

import org.jspecify.annotations.NullMarked;
