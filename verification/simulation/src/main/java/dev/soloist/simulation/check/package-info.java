/** What was seen in one seed's run, and the checks of it. */
@NullMarked
package dev.soloist.simulation.check;

import org.jspecify.annotations.NullMarked;
