/** Loads the core with its calls of the JDK redirected to the simulation. */
@NullMarked
package dev.soloist.simulation.loader;

import org.jspecify.annotations.NullMarked;
