/** What the core calls in place of the JDK's clocks, threads, locks and random numbers. */
@NullMarked
package dev.soloist.simulation.jdk;

import org.jspecify.annotations.NullMarked;
